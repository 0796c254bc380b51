signs: [workout, steps, sleep, calories, fitness, doctor, health, weight, exercise, meditation]
features:
  tracking: measuring steps, sleep, workouts and heart rate
  device sync: pairing and syncing with a watch or sensor
  logging: entering meals, weight, symptoms or medication
  history: past records, charts and lost data
  appointments: booking and attending visits with a doctor or coach
  subscription: the price, billing and cancelling of a paid plan
