heading:
    products: Products
    suppliers: Suppliers
action: { add: New product, save: Save }
state:
    on_sale: On sale
    sold_out: Sold out
product:
    title: Book title
    sku: Article number
    sku_help: As on the shelf.
    description: Blurb
    price: Price in cents
    list_price: Former price
    available: In stock
    category: Shelf
    supplier: Ordered from
    tags: Keywords
    saved: Saved %title%.
