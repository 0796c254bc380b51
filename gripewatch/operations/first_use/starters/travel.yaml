signs: [flight, flights, hotel, booking, ride, driver, trip, ticket, train, taxi, travel]
features:
  booking: searching for and reserving a trip, ride or room
  payments: paying for a booking, and failed or double charges
  tickets: check-in, boarding passes and showing a ticket
  cancellations: changing or cancelling a booking, and refunds
  maps: location, directions and live tracking
  prices: fares, fees and price changes
