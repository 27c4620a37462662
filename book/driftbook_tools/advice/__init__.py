"""How much of the past should a model be refitted on? Compare policies, and say so in words."""
