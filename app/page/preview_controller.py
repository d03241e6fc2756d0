"""Provisional fits while the user drags the slider of a prior."""

from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from app.page.fit_controller import FitController
from app.page.state import ViewState
from app.scheduling.jobs import Job
from inference import Analysis, InputError, Result, Table
from inference.explore import PreviewCache, limit_preview_ess
from inference.pipeline import drop_unused_priors


class PreviewController:
    def __init__(self, state: ViewState, fits: FitController) -> None:
        self._state, self._fits = state, fits
        self._cache = PreviewCache()  # the fits of the current drag, whose draws are reweighted
        state.watch_fields(self._release_cache, "is_dragging")

    def preview_priors(self, priors: Mapping[str, str], lookahead_priors: Mapping[str, str] | None = None) -> None:
        """Queue a provisional fit for `priors`.

        A running preview is not cancelled, because frequent slider events would otherwise cancel every preview before
        it completes.

        Args:
            priors: All priors of the analysis, with the slider at its current position.
            lookahead_priors: Wider priors, extrapolated in the direction of the drag. Their fit can be reweighted for
                every position on the way there.
        """
        state, runner = self._state, self._fits.runner
        analysis = state.analysis.replace_fields(priors=priors)
        if state.table is None:
            return
        if not state.is_dragging:
            runner.cancel_jobs()
            self._cache = PreviewCache(state.fit if state.is_current else None)
        state.param.update(analysis=analysis, activity="fitting", is_dragging=True)
        generate_previews = partial(self._generate_previews, self._cache, state.table, analysis, lookahead_priors)
        runner.enqueue_job(Job(generate_previews, self._receive_preview, self._fits.handle_failure))

    def _generate_previews(
        self, cache: PreviewCache, table: Table, analysis: Analysis, lookahead_priors: Mapping[str, str] | None
    ) -> Generator[Result]:
        priors = drop_unused_priors(analysis).priors
        if fit := cache.create_preview(priors):
            yield fit
            return
        with closing(
            self._fits.stream_fits(table, limit_preview_ess(self._fits.limit_group_count(table, analysis)))
        ) as fits:
            for fit in fits:
                yield replace(fit, final=False)
                if not fit.final and self._state.analysis is not analysis:  # the slider has moved since
                    return
        if lookahead_priors and cache.is_lookahead_enabled:
            cache.add_lookahead_fit(self._fit_lookahead(table, analysis, lookahead_priors), priors)

    def _fit_lookahead(self, table: Table, analysis: Analysis, priors: Mapping[str, str]) -> Result | None:
        """Return the first fit under `priors`, which is final if sampling takes less than one frame interval."""
        with suppress(InputError):  # the user has not requested these priors
            lookahead_analysis = self._fits.limit_group_count(table, analysis.replace_fields(priors=priors))
            with closing(self._fits.stream_fits(table, lookahead_analysis)) as fits:
                return next(fits, None)
        return None

    def _receive_preview(self, fit: Result) -> None:
        self._state.param.update(fit=fit, overlay_results={}, is_current=True, error=None)

    def _release_cache(self) -> None:
        if not self._state.is_dragging:
            self._cache = PreviewCache()
