"""Which tests cannot apply to a system, and the short sets that CI runs once more elsewhere.

A test is named by any part of its id, such as a file's name or the start of a function's.
"""

import sys

NOT_HERE = "not for this system: "
NODE_OFFLINE = "under Wine 8, Node can open no connection"

# For each reason, the tests that need it.
ONLY_ON_LINUX = {
    "it needs a disk in memory": ["test_outputs_may_lie_on_another_volume", "test_a_full_disk"],
    "elsewhere all names are Unicode": ["test_a_name_that_is_not_unicode"],
}
NOT_ON_WINDOWS = {
    "it needs a POSIX shell": ["test_tools_are_found_in_order"],
    "it needs Make": ["Unix Makefiles"],
    "its frozen records were made on Linux, and Windows names their folders otherwise": [
        "test_a_project_that_the_first_release_built",
        "test_a_ledger_of_format_1",
    ],
    "Windows cannot hold its files' names": [
        "test_names_that_windows_cannot_hold",
        "test_events_name_changed_keys",
    ],
    "the GCC that CI has for Windows is too old": ["gnu2x", "test_incbin_survives_a_remapped_file_name"],
    "Windows cannot replace a file that is open": ["test_a_pack_that_is_rebuilt_while_open"],
    "links take a privilege on Windows, and Wine makes none": ["output.symlink_to"],
    NODE_OFFLINE: ["test_overlapping_prefetches_in_javascript"],
    "Windows cannot fork": ["os.fork()"],
}
ONLY_ON_WINDOWS = {"it tests what Windows alone does": ["test_windows.py"]}

# These need no outside tool but CMake, Ninja and a C compiler. The sample game covers audio.
ONE_OF_EACH_KIND = [
    "test_pages_have_the_shape_that_is_asked_for",
    "test_a_file_as_people_save_it_gives_the_values_they_meant",
    "test_a_pixel_font_comes_out_pixel_for_pixel",
    "test_the_header_changes_only_with_the_set_of_keys",
    "test_only_the_first_icon_is_the_favicon",
    "test_without_hashes_files_ship_under_their_keys",
    "test_colours_are_read_in_every_spelling",
    "test_files_are_blobs_under_their_keys_in_each_form",
    "test_the_tables_hold_attributes_type_names_and_values",
    "test_pythons_gettext_reads_the_catalogues",
    "test_svg_and_psd_are_sources_and_are_not_shipped",
    "test_the_example_compiles_and_runs[gcc",
]
SETS = {
    "portable": [
        *ONE_OF_EACH_KIND,
        "pipeline/system/",
        "test_content_decides_and_not_time_stamps[doit-assets",
        "swap_names_change_case_and_become_folders[doit]",
        "until_it_is_no_longer_read[doit-assets",
        "test_pages_come_and_go_and_wake_only",
        "the_build_is_forced_or_its_code_changes[True]",
        "test_edited_outputs_go_to_a_trash",
        "test_a_stopped_build_takes_its_workers_and_tools_along",
        "test_four_builds_at_once_take_turns",
        "test_a_folder_is_read_by_all_and_written",
        "test_the_sample_game_is_restored_into_another_checkout",
        "test_init_starts_a_project",
        "test_outputs_lists_the_plan",
        "test_check_names_each_file",
        "test_every_way_of_saving_reaches_the_outputs",
        "test_serving.py::test_ranges",
        "test_validators_hold_until",
        "test_the_documented_lines_work",
        "test_one_build_after_an_edit_is_enough[Ninja",
    ],
    # Those that lean hardest on a library.
    "minimums": [
        *ONE_OF_EACH_KIND,
        "test_an_idle_build_of_every_kind",
        "formats/images/test_layouts.py",
        "formats/images/test_colours.py",
        "formats/test_images.py",
        "pack/test_writer.py",
        "test_each_format_holds_the_sound",
        "fonts/test_effects.py",
        "test_a_subset_keeps_the_chosen_characters",
        "test_a_gpu_format_decodes_to_its_source",
        "test_openexr_files_are_read",
        "test_obj_keeps_its_objects_concave_faces",
        "test_globs_descend_only_by_two_stars",
        "test_serving.py::test_ranges",
        "test_s3_restores_small_and_large_results",
    ],
}


def why_not_here(test):
    tables = [ONLY_ON_LINUX] * (sys.platform != "linux")
    tables.append(NOT_ON_WINDOWS if sys.platform == "win32" else ONLY_ON_WINDOWS)
    reasons = (reason for table in tables for reason, names in table.items() if _is_among(test, names))
    return next(reasons, None)


def is_in(chosen, test):
    return _is_among(test, SETS[chosen])


def _is_among(test, names):
    return any(name in test for name in names)
