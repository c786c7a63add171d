"""The accuracy of the accepted answers, as more of them are accepted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._targets import ScoreTable
from sklearn_hier.decision.referral import TunedReferral, tune_referral
from sklearn_hier.plot._base import BLUE, GREY, Display, shortened

_MOST_POINTS = 500


class ReferralDisplay(Display):
    """The accuracy of the accepted answers against their share, with the surest accepted first.

    A dot marks the most that can be accepted with the required accuracy certified.

    Parameters
    ----------
    referral : TunedReferral or dict
        A result of `tune_referral`, or a dict from the name of each curve to one.

    See Also
    --------
    sklearn_hier.tune_referral : The values that it draws.

    Examples
    --------
    >>> from sklearn_hier.plot import ReferralDisplay
    >>> pred, sure = ["cat"] * 300 + ["dog"] * 100, [0.75] * 300 + [0.25] * 100
    >>> display = ReferralDisplay.from_predictions(["cat"] * 400, pred, y_confidence=sure)
    >>> display.referral.coverage
    0.75
    """

    def __init__(self, referral: TunedReferral | Mapping[Any, TunedReferral]) -> None:
        self.referral = referral

    @classmethod
    @documented
    def from_predictions(
        cls, y_true: Any, y_pred: Any = None, *, ax: Any = None, **options: Any
    ) -> Self:
        """Tune the threshold, and draw.

        Parameters
        ----------
        **options
            Passed to `tune_referral`: ``y_confidence`` or ``y_score``, ``accuracy`` and so on.

        Returns
        -------
        ReferralDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        return cls(tune_referral(y_true, y_pred, **options)).plot(ax)

    @classmethod
    @documented
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **options: Any) -> Self:
        """Take a fitted classifier's probabilities, tune the threshold, and draw.

        Parameters
        ----------
        estimator : classifier
            Already fitted, with ``predict_proba``.
        **options
            Passed to `from_predictions`.

        Returns
        -------
        ReferralDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        from sklearn_hier.scorers._responses import get_response, response_method

        method = response_method(estimator, "predict_proba")
        scores, names, _ = get_response(estimator, X, method, None)
        own = {name: getattr(estimator, name, None) for name in ("hierarchy", "id2label")}
        return cls.from_predictions(y, y_score=ScoreTable(scores, names), **own | options)

    def _size(self) -> tuple[float, float]:
        return 6.5, 4

    def _draw(self, ax: Any) -> None:
        results = self.referral if isinstance(self.referral, Mapping) else {None: self.referral}
        for name, result in results.items():
            _, coverage, accuracy = result.curve
            count = len(coverage)
            shown = np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(int)
            caption = "as predicted" if name is None else shortened(str(name), 30)
            (line,) = ax.plot(
                coverage[shown],
                accuracy[shown],
                ".-" if count < 30 else "-",
                color=BLUE if len(results) == 1 else None,
                label=f"{caption}: {result.coverage:.0%} can be accepted",
                clip_on=False,
            )
            if result.coverage:
                ax.plot(
                    result.coverage, result.accuracy, "o", color=line.get_color(), clip_on=False
                )
        for required in sorted({result.required_accuracy for result in results.values()}):
            ax.axhline(required, color=GREY, linestyle="--", label=f"required: {required:g}")
        ax.set(xlabel="share of the samples accepted", ylabel="accuracy of those", xlim=(0, 1))
        ax.grid(alpha=0.3)
        ax.spines[["top", "right"]].set_visible(False)
        for text in ax.legend(frameon=False, loc="lower left").get_texts():
            text.set_parse_math(False)
