rat:
  name: Cellar rat
  stats: {health: 4, speed: 2.5}
  drops: []
goblin:
  name: Goblin
  stats: {health: 12, speed: 1.5}
  drops: [sword, torch]
