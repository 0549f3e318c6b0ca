menu:
    search: Search
    login: Log in
    logout: Log out
    terms: Terms of sale
    contact: Write to us
action:
    send: Send
catalog:
    welcome: Welcome to %shop%.
    bargain: A bargain
    count: '{1} One book|]1,Inf[ %count% books'
    shipping: Shipping
    ships_in: Ships in %days% days
search:
    words: Words
    max_price: At most
review:
    heading: Reviews
    none: No reviews yet.
    title: In a word
    rating: Stars
    body: Your review
    thanks: Thank you for your review.
account:
    register: Open an account
    name: Your name
    email: Your email
    password: Your password
    postal_code: Postcode
    city: Town
    nearby: From your town
contact.message: Your message
contact.receipt: We have passed this on to %inbox%.
terms.shipping: Shipping costs %rate%.
Street: Street and number
