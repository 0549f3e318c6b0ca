App\Purchasing\Supplier:
    properties:
        name:
            - NotBlank: { message: supplier.name_blank }
        leadDays:
            - Range: { min: 1, max: 60 }
