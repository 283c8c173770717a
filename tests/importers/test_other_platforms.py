"""Each sample is made up, in the shape that docs/importing.md gives the source of."""

# ruff: noqa: E501
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from shopplug.importers import read_file


def offered(shop):
    return {p.name: p.price for p in shop.products() if p.available and not p.hidden}


MAGENTO = """
sku,store_view_code,product_type,categories,name,product_online,visibility,price,special_price,special_price_from_date,special_price_to_date,url_key,base_image,additional_attributes,qty,allow_backorders,is_in_stock,manage_stock,use_config_manage_stock,upsell_skus,configurable_variations
K-S,,simple,,Kilt-S,1,Not Visible Individually,40,,,,,,,0,0,1,1,1,,
K-L,,simple,,Kilt-L,1,Not Visible Individually,45,,,,,,,0,1,1,1,1,,
K,,configurable,"Root/Sale,Root/Men/Skirts\\/Kilts",Kilt,1,"Catalog, Search",,,,,kilt,/k/i/kilt.jpg,"color=Red,manufacturer=Glen",0,0,1,1,1,"PIN,SOCK","sku=K-S,size=S|sku=K-L,size=L"
K,fr,configurable,,Jupe,,,,,,,,,,,,,,,,
PIN,,simple,,Pin,1,Catalog,8,5,1/2/20,12/31/68,,,,0,0,0,0,0,,
SOCK,,simple,,Sock,1,Catalog,6,3,1/2/20,2/3/20,,,,4,0,1,1,1,,
SOCK,default,simple,,Wool sock,,,,,,,,,,,,,,,,
OFF,,simple,,Off,2,Catalog,6,,,,,,,4,0,1,1,1,,
GONE,,simple,,Gone,1,Catalog,6,,,,,,,4,0,0,0,1,,
PART,,simple,,Part,1,Not Visible Individually,6,,,,,,,4,0,1,1,1,,
"""


def test_magento_folds_children_and_keeps_the_default_language(shop, write):
    shop.import_file(write(MAGENTO))
    assert offered(shop) == {"Kilt": 45, "Pin": 5, "Wool sock": 6}
    kilt = shop.product("K-S")
    assert (kilt.category, kilt.subcategory) == ("Men", "Skirts/Kilts")
    assert (kilt.url, kilt.image) == (
        "/kilt.html",
        "/media/catalog/product/k/i/kilt.jpg",
    )
    assert (kilt.id, kilt.brand, kilt.related) == ("K", "Glen", ("PIN", "SOCK"))


BIGCOMMERCE = """
Item,ID,Name,SKU,Options,Inventory Tracking,Current Stock,Price,Sale Price,Is Visible,Internal Image URL (Export),Image is Thumbnail
Product,1,Apron,A,,variant,0,20.00,18.00,TRUE,,
Variant,1,,A-S,Type=Radio|Name=Size|Value=SType=Swatch|Name=Hue|Value=Red[#f00],,0,10.00,,,,
Variant,2,,A-L,Type=Radio|Name=Size|Value=L,,2,,,,,
Image,1,,,,,,,,,https://i.example/back.jpg,FALSE
Image,2,,,,,,,,,https://i.example/front.jpg,TRUE
Product,2,Bowl,B,,none,0,9.00,0.00,TRUE,,
Variant,3,,B-S,Type=Radio|Name=Size|Value=S,,0,,,,,
Product,3,Cup,C,,product,0,5.00,0.00,TRUE,,
Variant,4,,C-S,Type=Radio|Name=Size|Value=S,,7,,,,,
Product,4,Dish,D,,none,0,5.00,0.00,FALSE,,
"""
BIGCOMMERCE_BULK_EDIT = """
Item Type,Product ID,Product Name,Product Code/SKU,Price,Sale Price,Product Visible?,Track Inventory,Current Stock Level,Category,Product Image URL - 1
Product,1,Apron,A,16.00,0.00,Y,by option,0,Home/Wear;Sale,https://i.example/front.jpg
  SKU,1,"[RB]Size=S,[CS]Hue=Red:#f00",A-S,,,,,0,,
  SKU,2,[RB]Size=L,A-L,,,,,2,,
  Rule,1,,A-L,[ADD]2.00,,Y,,,,
Product,2,Bowl,B,9.00,0.00,Y,none,0,,
Product,3,Cup,C,5.00,0.00,Y,by product,0,,
Product,4,Dish,D,5.00,0.00,N,none,0,,
"""


@pytest.mark.parametrize(
    "text", [BIGCOMMERCE, BIGCOMMERCE_BULK_EDIT], ids=["new", "old"]
)
def test_bigcommerce_counts_stock_where_it_is_tracked(shop, write, text):
    shop.import_file(write(text))
    assert (len(shop.products()), offered(shop)) == (4, {"Apron": 18, "Bowl": 9})
    apron = shop.product("A-S")
    assert (apron.id, apron.image) == ("1", "https://i.example/front.jpg")
    assert [one.name for one in apron.variants] == ["Apron - S / Red", "Apron - L"]
    assert apron.variants[0].options == {"Size": "S", "Hue": "Red"}


WIX = """
handleId,fieldType,name,productImageUrl,collection,sku,price,surcharge,visible,discountMode,discountValue,inventory,productOptionDescription1
p1,Product,Rug,a~mv2.jpg;b~mv2.jpg,Floor;New,,40.0,,true,PERCENT,10.0,0,#fff:White;#000:Black
p1,Variant,,,,R,,,false,,,3,#fff:White
p1,Variant,,,,R,,10.0,true,,,3,#000:Black
p2,Product,Mat,,,,12.0,,true,AMOUNT,2.0,InStock,
p3,Product,Pad,,,,12.0,,true,PERCENT,0.0,OutOfStock,
"""
WIX_NEW = """
handle,fieldType,name,visible,categorySlugs,media,price,strikethroughPrice,inventory,preOrderEnabled,sku,productOptionChoices1
p1,PRODUCT,Rug,true,Floor;New,,,,,,,#fff:White;#000:Black
p1,VARIANT,,false,,,36,40,3,,R,White
p1,VARIANT,,true,,,45,50,3,,R,Black
p1,MEDIA,,,,a~mv2.jpg,,,,,,
p1,MEDIA,,,,b~mv2.jpg,,,,,,
p2,PRODUCT,Mat,true,,,10,12,0,true,,
p3,PRODUCT,Pad,true,,,12,,OUT_OF_STOCK,false,,
"""


@pytest.mark.parametrize("text", [WIX, WIX_NEW], ids=["old", "new"])
def test_wix_prices_follow_surcharges_and_discounts(shop, write, text):
    shop.import_file(write(text))
    assert offered(shop) == {"Rug": 45, "Mat": 10}
    rug = shop.product("p1")
    assert (rug.category, rug.image) == (
        "Floor",
        "https://static.wixstatic.com/media/a~mv2.jpg",
    )
    assert [one.name for one in rug.variants] == ["Rug - White", "Rug - Black"]
    assert rug.variants[1].regular_price == 50


SQUARESPACE = """
Product ID [Non Editable],Variant ID [Non Editable],Product Page,Product URL,Title,SKU,Option Value 1,Price,Sale Price,On Sale,Stock,Categories,Visible,Hosted Image URLs
a,a1,store,vase,Vase,V-S,Small,20.00,5.00,Yes,0,/home/vases,Yes,https://i.example/1.jpg https://i.example/2.jpg
,a2,,,,V-L,Large,30.00,25.00,No,Unlimited,,,
b,b1,store,urn,Urn,U,,50.00,35.00,Yes,1,,Yes,
c,c1,store,pot,Pot,P,,9.00,0.00,No,1,,No,
"""


def test_squarespace_sale_prices_count_only_when_on(shop, write):
    shop.import_file(write(SQUARESPACE))
    assert offered(shop) == {"Vase": 30, "Urn": 35}
    vase = shop.product("V-L")
    assert (vase.url, vase.image) == ("/store/p/vase", "https://i.example/1.jpg")
    assert (vase.category, vase.subcategory) == ("home", "vases")


SQUARE = """
Token,Item Name,Variation Name,SKU,Categories,Square Online Item Visibility,Price,Online Sale Price,Archived,Current Quantity North,Current Quantity South
T1,Beans,250 g,,"Coffee (ABCDEFGHIJKLMNOPQRSTUVWX), New",visible,8.00,,N,0,0
T2,Beans,1 kg,,Coffee,visible,25.00,22.00,N,0,3
T3,Tasting,Regular,,,visible,variable,,N,,
T4,Staff tea,Regular,,,hidden,1.00,,N,,
T5,Till roll,Regular,,,unavailable,1.00,,N,,
T6,Old blend,Regular,,,visible,7.00,,Y,,
"""


def test_square_variations_share_their_items_name(shop, write):
    report = shop.import_file(write(SQUARE))
    assert (offered(shop), report.warnings) == ({"Beans": 22, "Tasting": None}, {})
    assert (shop.product("T2").id, shop.product("T2").category) == ("Beans", "Coffee")


@pytest.mark.parametrize(
    "header",
    [
        "TITLE,PRICE,CURRENCY_CODE,QUANTITY,TAGS,MATERIALS,IMAGE1,SKU",
        "TITOLO,PREZZO,CURRENCY_CODE,QUANTITÀ,TAG,MATERIALI,IMMAGINE1,SKU",
    ],
)
def test_etsy_listings_may_share_a_title_and_list_many_skus(shop, write, header):
    skus = ",".join(f"RING-{n:05}" for n in range(40))
    rows = f'Ring,30,EUR,1,hand_made,silver,,"{skus}"\nRing,35,EUR,1,,,,\n'
    shop.import_file(write(f"{header}\n{rows}"))
    assert sorted(p.price for p in shop.products()) == [30, 35]
    assert shop.product("RING-00039").keywords == "hand, made, silver"


PRESTASHOP = """
Product ID;Active (0/1);Name *;Categories (x,y,z...);Price tax included;Tax rules ID;Discount amount;Discount percent;Discount from (yyyy-mm-dd);Discount to (yyyy-mm-dd);Reference #;Quantity;Visibility;Unit price;Out of stock action
1;1;Honey;Home,Pantry;8;1;;25;0000-00-00;0000-00-00;H;3;both;32;2
2;1;Jam;Pantry;6;1;1;;2020-01-01;2020-02-01;J;0;catalog;;1
3;1;Curd;;6;1;;;;;C;0;both;;0
4;0;Relish;;6;1;;;;;R;3;both;;2
5;1;Sample;;1;1;;;;;S;3;search;;2
"""
PRESTASHOP_LIST = """
Product ID;Image;Name;Reference;Category;Price (tax excl.);Price (tax incl.);Quantity;Status
1;;Honey;H;Pantry;5.000000;6,00 €;3;1
2;;Jam;J;Pantry;5.000000;6,00 €;3;1
4;;Relish;R;;5.000000;6,00 €;3;0
"""


@pytest.mark.parametrize("text", [PRESTASHOP, PRESTASHOP_LIST], ids=["sheet", "list"])
def test_prestashop_prices_are_what_shoppers_pay(shop, write, text):
    shop.import_file(write(text))
    assert offered(shop) == {"Honey": 6, "Jam": 6}
    assert shop.product("H").category == "Pantry"


ORDERS = {
    "Squarespace orders": """
        Order ID,Email,Financial Status,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Lineitem variant
        7,a@example.com,PAID,23,2024-03-04 00:00:00 +0000,2,Mug,9,MUG,Blue
        7,a@example.com,,,,1,Tea,5,TEA,
        """,
    "Wix orders": """
        Order number,Date created,Time,Contact email,Item,SKU,Qty,Quantity refunded,Price,Payment status,Total
        7,"Mar 4, 2024",12:00:00 AM,a@example.com,Mug,MUG,3,1,9,Partially refunded,23
        7,"Mar 4, 2024",12:00:00 AM,a@example.com,Pot,POT,1,1,9,Partially refunded,23
        7,"Mar 4, 2024",12:00:00 AM,a@example.com,Tea,TEA,1,0,5,Partially refunded,23
        """,
    "Square item sales": """
        Date,Time,Time Zone,Item,Qty,Price Point Name,SKU,Gross Sales,Net Sales,Transaction ID,Event Type
        2024-03-04,00:00:00,UTC,Mug,2.0,Regular,MUG,$20.00,$18.00,7,Payment
        2024-03-04,00:00:00,UTC,Tea,1.0,Regular,TEA,$5.00,$5.00,7,Payment
        2024-03-09,10:00:00,UTC,Tea,-1.0,Regular,TEA,-$5.00,-$5.00,7,Refund
        """,
    "Etsy order items": """
        Sale Date,Item Name,Buyer,Quantity,Price,Item Total,Transaction ID,Order ID,SKU
        03/04/24,Mug,Someone,2,9,18,51,7,MUG
        03/04/24,Tea,Someone,1,5,5,52,7,TEA
        """,
    "BigCommerce orders": """
        Order ID,Customer Name,Order Date,Order Status,Order Total (inc tax),Product Details
        7,Someone,2024-03-04,Shipped,23.00,"Product ID: 0, Product Qty: 2, Product SKU: MUG, Product Name: Mug, tall | blue, Product Weight: 1.0, Product Variation Details: , Product Unit Price: 9.00, Product Total Price: 18.00|Product ID: 0, Product Qty: 1, Product SKU: TEA, Product Name: Tea, Product Weight: 1.0, Product Unit Price: 5.00, Product Total Price: 5.00"
        """,
}


@pytest.mark.parametrize("format", ORDERS)
def test_each_platforms_orders_give_the_same_order(write, format):
    reading = read_file(write(ORDERS[format]))
    (order,) = reading.orders
    lines = [(one.product_id, one.quantity, one.price) for one in order.lines]
    assert lines == [("MUG", 2, Decimal(9)), ("TEA", 1, Decimal(5))]
    assert (reading.format, order.id, order.cancelled) == (format, "7", False)
    assert order.at == datetime(2024, 3, 4, tzinfo=UTC).timestamp()


def test_prestashop_combinations_add_to_their_products_price(shop, write):
    shop.import_file(write(PRESTASHOP))
    shop.import_file(
        write("""
        Product ID*;Value (Value:Position)*;Reference;Impact on price;Quantity
        1;Small:0;H-S;0;0
        1;Large:1;H-L;2.5;4
        """)
    )
    found = [(one.price, one.available) for one in shop.product("H-L").variants]
    assert found == [(6, False), (Decimal("8.5"), True)]
