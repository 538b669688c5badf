"""The machinery of IAS and of its two controls."""
