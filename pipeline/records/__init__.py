"""What is kept between builds in `.doit-assets/`, and the lock that guards it."""
