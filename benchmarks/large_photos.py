"""Makes a gallery of 12-megapixel photos for benchmarks/page.py, by varying a gallery of parsed photos.

    python benchmarks/large_photos.py GALLERY OUT [--pictures 100000] [--format jpg|png|heic]

A few of its photos are enlarged and given a camera's grain. Every picture's file is a link to one of those, so it does
not show what its graph says, but the server decodes each apart. The cache folder gets the small copies that
serving it would make, as links too. Writing HEIC needs `pip install pillow-heif`.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageChops
from turns import varied

from scenehop import Gallery, Picture
from scenehop.app import thumbnails
from scenehop.gallery.store import write

SIZE, GRAIN = (4032, 3024), 7  # the grain is in levels of 255, and makes a JPEG about 4.4 MB
FILES = 8
SAVING = {
    "jpg": {"quality": 92},
    "png": {"compress_level": 1},
    "heic": {"quality": 45, "enc_params": {"preset": "ultrafast"}},
}


def link_copies(gallery: Gallery) -> None:
    """Makes the copies of the first photos, and gives the others links to them."""
    originals, folder = [thumbnails.original_of(gallery, id) for id in gallery], thumbnails.folder_of(gallery.folder)
    for size in thumbnails.SIZES:
        paths = [folder / thumbnails.file_name(original.signature, size) for original in originals]
        for n, path in enumerate(paths):
            if n < FILES:
                thumbnails.copies_of(gallery, originals[n])
            else:
                path.hardlink_to(paths[n % FILES])
    thumbnails.prepare(gallery, lambda: False)  # deletes the previews that a server would not keep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gallery")
    parser.add_argument("out", type=Path, help="a new gallery; its photos go into a folder beside it")
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--format", choices=SAVING, default="jpg")
    args = parser.parse_args()
    if args.format == "heic":
        import pillow_heif

        pillow_heif.register_heif_opener()
    source, folder = Gallery.open(args.gallery), args.out.absolute().with_suffix(".photos")
    folder.mkdir(parents=True)
    files, grain = [folder / f"enlarged {n}.{args.format}" for n in range(FILES)], Image.effect_noise(SIZE, GRAIN)
    for id, file in zip(source, files, strict=False):
        enlarged = ImageChops.add(source.picture(id).resize(SIZE), grain.convert("RGB"), offset=-128)
        enlarged.save(file, **SAVING[args.format])

    def linked() -> Iterator[Picture]:
        for n, picture in enumerate(varied(source, args.pictures)):
            (folder / f"{n}.{args.format}").hardlink_to(files[n % FILES])
            yield replace(picture, id=f"{n}.{args.format}", info={})

    write(args.out, linked(), source.about | {"pictures": str(folder), "name": None})
    link_copies(Gallery.open(args.out))
    print(f"{args.pictures:,} photos of {sum(file.stat().st_size for file in files) / FILES / 1e6:.1f} MB each")


if __name__ == "__main__":
    main()
