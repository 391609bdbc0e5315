"""Photos to graphs. Importing this is cheap: torch and the models load when a photo or a new word must be embedded."""

from scenehop.scenes.photos.embedding import embed_pictures, parse_image, parse_upload
from scenehop.scenes.photos.indexer import Indexer
from scenehop.scenes.photos.progress import Progress

__all__ = ["Indexer", "Progress", "embed_pictures", "parse_image", "parse_upload"]
