"""Fill the example shop with an invented catalogue: `python stock.py`."""

import io
import os
from decimal import Decimal

import django
from django.core.files.base import ContentFile
from django.db import transaction
from PIL import Image, ImageDraw

CATALOGUE = [
    ("mug", "Blue stoneware mug", "Drink > Mugs", "9.50", "steelblue"),
    ("mug-red", "Red stoneware mug", "Drink > Mugs", "9.50", "indianred"),
    ("mug-tin", "Enamel camping mug", "Drink > Mugs", "7.00", "darkseagreen"),
    ("cup", "Porcelain teacup", "Drink > Cups", "12.00", "thistle"),
    ("pot", "Brown teapot", "Brew > Pots", "24.00", "sienna"),
    ("pot-iron", "Cast iron teapot", "Brew > Pots", "45.00", "dimgray"),
    ("strainer", "Steel strainer", "Brew > Tools", "4.00", "silver"),
    ("spoon", "Olive wood spoon", "Brew > Tools", "3.00", "burlywood"),
    ("tea", "Assam loose tea", "Tea", "5.00", "chocolate"),
    ("tea-green", "Sencha loose tea", "Tea", "6.00", "olivedrab"),
    ("towel", "Linen towel", "Linen", "8.00", "tan"),
    ("apron", "Linen apron", "Linen", None, "slategray"),
]
SIZES = [("apron-s", "small", "22.00"), ("apron-l", "large", "24.00")]


@transaction.atomic
def stock():
    from oscar.apps.address.models import Country
    from oscar.apps.catalogue.categories import create_from_breadcrumbs
    from oscar.apps.catalogue.models import Option, Product, ProductClass
    from oscar.apps.partner.models import Partner

    if Product.objects.exists():
        return
    Country.objects.create(
        iso_3166_1_a2="GB", printable_name="United Kingdom", is_shipping_country=True
    )
    goods = ProductClass.objects.create(name="Goods")
    partner = Partner.objects.create(name="Warehouse")

    def add(code, title, price, **fields):
        product = Product.objects.create(upc=code, title=title, **fields)
        if price:
            product.stockrecords.create(
                partner=partner, partner_sku=code, price=Decimal(price), num_in_stock=20
            )
        return product

    made = {}
    for code, title, category, price, colour in CATALOGUE:
        structure = Product.STANDALONE if price else Product.PARENT
        made[code] = add(code, title, price, product_class=goods, structure=structure)
        made[code].categories.add(create_from_breadcrumbs(category))
        made[code].images.create(original=ContentFile(swatch(colour), f"{code}.png"))
    for code, size, price in SIZES:
        add(
            code, f"Linen apron, {size}", price, parent=made["apron"], structure="child"
        )
    made["spoon"].product_options.add(Option.objects.create(name="Engraving"))
    made["pot"].primary_recommendations.create(recommendation=made["strainer"])


def swatch(colour):
    image, file = Image.new("RGB", (440, 440), "whitesmoke"), io.BytesIO()
    ImageDraw.Draw(image).ellipse((80, 80, 360, 360), colour)
    image.save(file, "png")
    return file.getvalue()


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
    django.setup()
    stock()
