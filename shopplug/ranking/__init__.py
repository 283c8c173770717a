"""Model, stock and merchandising in, recommendations out. Needs only numpy."""

from shopplug.ranking.explain import Explanation
from shopplug.ranking.query import Query
from shopplug.ranking.ranker import Ranker

__all__ = ["Explanation", "Query", "Ranker"]
