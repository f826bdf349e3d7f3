"""The bank's customers, where they shop, and the prices that they were promised."""

import hashlib
from decimal import Decimal

_FIRST = ["amara", "ben", "chloe", "dev", "elif", "finn", "grace", "hamid"]
_LAST = ["okafor", "walsh", "nowak", "singh", "moreau"]
LOGINS = [f"{first}.{_LAST[(row + n) % len(_LAST)]}" for row in range(5) for n, first in enumerate(_FIRST)]
# Apart, so that a surge never moves a balance that a regular is checking.
REGULARS, OCCASIONALS = LOGINS[:16], LOGINS[16:]

AGENTS = [
    "BankApp/8.14.2 (iPhone; iOS 18.3)",
    "BankApp/8.14.0 (Android 15; Pixel 8)",
    "BankApp/8.13.5 (Android 14; SM-S911B)",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Version/18.2 Safari/605.1.15",
]
MERCHANTS = [
    ("Corner Grocer", "GBP"),
    ("Café Lumière", "EUR"),
    ("Northern Rail Tickets", "GBP"),
    ("Harbor Books Online", "USD"),
    ("Corner Pharmacy", "GBP"),
    ("O'Malley's Hardware", "GBP"),
    ("Sakura Stationery", "JPY"),
    ("City Fuel Station 214", "GBP"),
    ("The Old Mill Bakery and Tea Rooms (Market Street)", "GBP"),
]
HIGH_STREET = [
    *((name, currency, 0) for name, currency in MERCHANTS),
    ("Metro Transit", "GBP", 280),
    ("Kettle & Crumb", "GBP", 345),
    ("Quayside Car Park", "GBP", 450),
    ("The Drayman's Arms", "GBP", 620),
    ("Regal Picturehouse", "GBP", 1150),
    ("Greenfield Supermarket", "GBP", 0),
    ("Pronto Couriers", "GBP", 0),
    ("Atlas Outdoor", "GBP", 0),
    ("Hotel Miramar Lisboa", "EUR", 0),
]
"""Each with its one price, if it has one, so that honest payments often look alike."""
RATES = {"EUR": "0.8540", "USD": "0.7810", "JPY": "0.005230"}
_FEE = Decimal("0.01")

_GIVEN = "aisha arjun bea callum dara ewa farid gwen hugo imani jonas kemi luca maya niamh omar pia ravi sian"
_FAMILY = "abara bell costa doyle evans ferris gill haddad ito jones khan lund mensah novak price quinn reid"
CUSTOMERS = range(1001, 9001)
WEALTHY, PENNILESS = 9001, 9002
"""Two more, who only try the bank's safeguards."""


def name(customer: int) -> str:
    if customer - 1001 < len(LOGINS):
        return LOGINS[customer - 1001].replace(".", " ").title()
    given, family = _GIVEN.split(), _FAMILY.split()
    return f"{given[customer % len(given)]} {family[customer % len(family)]}".title()


def login(customer: int) -> str:
    return name(customer).lower().replace(" ", ".") + (
        str(customer) if customer - 1001 >= len(LOGINS) else ""
    )


def number(login: str) -> int:
    return 1001 + LOGINS.index(login) if login in LOGINS else int(login[-4:])


def password(login: str) -> str:
    """Later customers share one, since hashing 8,000 would delay every incident."""
    return hashlib.sha256(login.encode() if login in LOGINS else b"later").hexdigest()[:14]


def fair_charge(amount: int, currency: str) -> Decimal:
    """In pence, by the published tariff, before rounding."""
    if currency == "GBP":
        return Decimal(amount)
    hundredths = amount * 100 if currency == "JPY" else amount
    return hundredths * Decimal(RATES[currency]) * (1 + _FEE)
