"""What the models share."""

import math
from decimal import Decimal
from typing import Any, ClassVar

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Round

ZERO = Decimal("0.00")


def money(**options: Any) -> models.DecimalField:
    options.setdefault("validators", [MinValueValidator(ZERO)])
    return models.DecimalField(max_digits=14, decimal_places=2, **options)


def in_cents(amount: Any) -> Round:
    """SQLite adds decimals as floats, where 0.1 + 0.2 > 0.3. Rounding makes its sums exact."""
    return Round(amount, 2, output_field=money())


def finite(number: float) -> None:
    if not math.isfinite(number):
        raise ValidationError("Enter a number.")


def between(low: float, high: float) -> list[Any]:
    return [finite, MinValueValidator(low), MaxValueValidator(high)]


def check(name: str, *conditions: Any, message: str | None = None, **lookups: Any) -> Any:
    return models.CheckConstraint(
        name=name, condition=models.Q(*conditions, **lookups), violation_error_message=message
    )


class Counted(models.Model):
    """A row with counters that only conditional updates move.

    Saving a copy that was read a moment ago must not put their old values back.
    """

    counters: ClassVar[tuple[str, ...]] = ()

    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding and options.get("update_fields") is None:
            options["update_fields"] = [
                field.name
                for field in self._meta.concrete_fields
                if not (field.primary_key or field.generated or field.name in self.counters)
            ]
        super().save(*args, **options)
