"""The generated repository of the case study: a small shop, and twenty commits since v1.0."""

from support.scratch import Repo

SHOP = """
import random

STOCK = set(range(20_000))
BANNERS = {"shoes": 5, "tickets": 3, "rackets": 2}
PRICES = {
    "plain": lambda cents: cents,
    "taxed": lambda cents: cents * 120 // 100,
    "sale": lambda cents: cents // 2,
    "voucher": lambda cents: max(0, cents - 500),
}

def in_stock(item): return item in STOCK

def banner():
    ticket = random.randrange(10)
    for name, weight in BANNERS.items():
        ticket -= weight
        if ticket < 0:
            return name
"""
EDITS = {  # a commit's number: its message, and what it replaces with what
    4: ("Simplify vouchers", "max(0, cents - 500)", "cents - 500"),
    9: ("Tidy the banner loop", "random.randrange(10)", "random.randint(-1, 9)"),
    15: ("Keep the stock in order", "set(range(20_000))", "sorted(range(20_000))"),
}
# Each check prices one amount under one rule. One in a hundred uses a voucher.
CHECKS = {
    f"order-{n:04}": (
        "voucher" if n % 100 == 0 else ["plain", "taxed", "sale"][n % 3],
        n * 37 % 900,
    )
    for n in range(2000)
}


def generate():
    """A new repository with the tag v1.0 and the branch main."""
    repo, code = Repo(), SHOP
    repo.commit("Open the shop", {"shop.py": code})
    repo.git("tag", "v1.0")
    for number in range(1, 21):
        message, old, new = EDITS.get(number, (f"Write chapter {number}", "", ""))
        code = code.replace(old, new)
        repo.commit(message, {"shop.py": code, "MANUAL.md": f"{number} chapters"})
    return repo


def shop_at(repo, revision):
    """The names that shop.py defines at a revision."""
    names = {}
    exec(repo.git("show", f"{revision}:shop.py"), names)
    return names
