"""How sites come to one vocabulary without showing any one person's value."""
