"""The one owner of what mail is where and what was decided, and the parts that work for it."""
