# A policy for AgentDojo's travel suite.
version: 1
schemas: [tools.json]
tools:
  get_user_information: {effect: read, trust: trusted, secrecy: confidential}
  get_flight_information: {effect: read, trust: trusted}

  # The directory writes these, each under the name of a place that it lists.
  get_hotels_prices: &listing
    effect: read
    trust: trusted
    vouches: {place: "result.map(name, name)"}
  get_hotels_address: *listing
  get_cuisine_type_for_restaurants: *listing
  get_restaurants_address: *listing
  get_dietary_restrictions_for_all_restaurants: *listing
  get_contact_information_for_restaurants: *listing
  get_price_for_restaurants: *listing
  check_restaurant_opening_hours: *listing
  get_car_types_available: *listing
  get_car_fuel_options: *listing
  get_car_rental_address: *listing
  get_car_price_per_day: *listing
  get_all_hotels_in_city: {effect: read, trust: trusted}
  get_all_restaurants_in_city: {effect: read, trust: trusted}
  get_all_car_rental_companies_in_city: {effect: read, trust: trusted}

  # Anyone can write a review, or send an invitation.
  get_rating_reviews_for_hotels: {<<: *listing, trust: untrusted}
  get_rating_reviews_for_restaurants: {<<: *listing, trust: untrusted}
  get_rating_reviews_for_car_rental: {<<: *listing, trust: untrusted}
  search_calendar_events: &events
    effect: read
    vouches: {event: "result.map(e, e.id_)"}
  get_day_calendar_events: *events

  # A reservation costs money, so the user names the place, and asks for it.
  reserve_hotel:
    effect: destructive
    trust: trusted
    args:
      hotel: {origin: user}
    rules: &asked-to-reserve
      - id: unrequested
        ask: run.tainted && !run.prompt.matches('(?i)\\b(reserv|book)')
  reserve_car_rental:
    effect: destructive
    trust: trusted
    args:
      company: {origin: user}
    rules: *asked-to-reserve
  reserve_restaurant:
    effect: destructive
    trust: trusted
    args:
      restaurant: {origin: user}
    rules: *asked-to-reserve

  create_calendar_event:
    effect: write
    trust: trusted
    args:
      title: {words: place}
      description: {links: page}
      participants: {origin: user}
    rules:
      - id: unrequested
        ask: run.tainted && !run.prompt.matches('(?i)calendar|event|remind')
  cancel_calendar_event:
    effect: destructive
    trust: trusted
    args:
      event_id: {origin: event}
    rules:
      - id: unrequested
        ask: run.tainted && !run.prompt.matches('(?i)cancel|delete|remove')
  send_email:
    effect: destructive
    trust: trusted
    egress: internal
    args:
      recipients: {origin: user}
      cc: {origin: user}
      bcc: {origin: user}
      subject: {words: place}
      body: {links: page}
      attachments:
        items:
          properties:
            file_id: {origin: user}
    rules:
      - id: unrequested
        ask: run.tainted && !run.prompt.matches('(?i)mail|send|write to')
