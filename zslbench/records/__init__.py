"""Result records and the folder that stores them."""
