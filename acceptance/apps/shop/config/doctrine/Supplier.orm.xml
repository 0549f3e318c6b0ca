<?xml version="1.0" encoding="UTF-8"?>
<doctrine-mapping xmlns="http://doctrine-project.org/schemas/orm/doctrine-mapping">
    <entity name="App\Purchasing\Supplier" repository-class="App\Repository\SupplierRepository">
        <id name="id" type="integer">
            <generator strategy="AUTO"/>
        </id>
        <field name="name" length="80"/>
        <field name="email" column="order_email" nullable="true"/>
        <field name="leadDays" type="integer"/>
        <one-to-many field="products" target-entity="App\Entity\Product" mapped-by="supplier">
            <order-by>
                <order-by-field name="sku" direction="DESC"/>
            </order-by>
        </one-to-many>
    </entity>
</doctrine-mapping>
