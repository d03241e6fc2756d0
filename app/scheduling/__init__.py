"""Background work: the jobs of one tab, the fair-share scheduler of fits, and the lock for short tasks."""
