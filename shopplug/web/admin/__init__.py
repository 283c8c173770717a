"""The merchant's dashboard: server-rendered, with no script and no outside assets."""
