<?php

return [
    'product' => [
        'title_blank' => 'A book needs a title.',
        'sku_taken' => 'Another book has this number.',
        'list_price_low' => 'The former price must be higher.',
        'too_many_tags' => 'Choose two keywords at most.',
    ],
    'review.rating_range' => 'Give one to five stars.',
    'review.explain' => 'Please say what was wrong.',
    'address.postal_code' => 'A postcode has five digits.',
    'enquiry.too_short' => 'Please say a little more.',
    'supplier.name_blank' => 'A supplier needs a name.',
];
