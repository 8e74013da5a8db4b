"""Exchanges files with NumPy, VTK, h5py and Pillow, through the program that EXCHANGE names."""

import bz2
import gzip
import itertools
import lzma
import os
import struct
import subprocess
import tempfile
import unittest
import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersSources import vtkSphereSource
from vtkmodules.vtkIOGeometry import vtkSTLWriter
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader, vtkXMLImageDataReader

FORMATS = os.environ["FORMATS"]
needs_png = unittest.skipUnless("PNG" in FORMATS, "built without libpng")
needs_zip = unittest.skipUnless("ZIP" in FORMATS, "built without libzip")
needs_hdf5 = unittest.skipUnless("HDF5" in FORMATS, "built without HDF5")

NUMBERS = ["bool", "float16", "float32", "float64", "complex64", "complex128"] + [
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
]
KINDS = {name: (name, ()) for name in NUMBERS} | {
    "vec2": ("float16", (2,)),
    "vec3": ("float32", (3,)),
    "mat": ("int32", (2, 3)),
}
# The first column and row of each of Adam7's passes, and its steps.
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def sample(kind):
    """Random bits, so that NaN, denormals and the ends of each range turn up."""
    dtype, components = KINDS[kind]
    shape = (3, 4, 5, *components)
    data = np.random.default_rng(1).bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize)
    if dtype == "bool":
        return np.frombuffer(data, "uint8").reshape(shape) > 127
    return np.frombuffer(data, dtype).reshape(shape)


def as_reals(array):
    return (
        array.view(array.real.dtype).reshape(*array.shape, 2) if array.dtype.kind == "c" else array
    )


def read_image(path):
    reader = vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def read_grid(path, name):
    """The coordinates along each axis, and the array."""
    reader = vtkXMLGenericDataObjectReader()
    reader.SetFileName(str(path))
    reader.Update()
    grid = reader.GetOutput()
    axes = [grid.GetXCoordinates(), grid.GetYCoordinates(), grid.GetZCoordinates()]
    values = vtk_to_numpy(grid.GetPointData().GetArray(name))
    return [vtk_to_numpy(axis).tolist() for axis in axes], values


def png_bytes(samples, colour_type, depth, interlaced=False, chunks=(), size=None):
    """Pillow writes neither interlaced files nor every depth."""
    rows = b""
    for x, y, dx, dy in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[y::dy, x::dx]:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            rows += b"\0" + np.packbits(bits.astype("uint8")).tobytes()
    height, width = size or samples.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced)
    result = b"\x89PNG\r\n\x1a\n"
    for name, data in [(b"IHDR", header), *chunks, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]:
        result += (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )
    return result


class Exchange(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def convert(self, paths, status=0):
        result = subprocess.run(
            [os.environ["EXCHANGE"], *paths], capture_output=True, text=True, check=False
        )
        if "has no double precision" in result.stderr:
            self.skipTest("the device has no double")
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def converted_samples(self):
        arrays = {self.folder / f"{kind}-.npy": sample(kind) for kind in KINDS}
        for path, array in arrays.items():
            np.save(path, array)
        self.convert(arrays)
        return arrays.items()

    def assert_same_bits(self, found, array):
        self.assertEqual((found.dtype, found.shape), (array.dtype, array.shape))
        self.assertEqual(found.tobytes(), array.tobytes())

    def test_every_spelling_of_npy_loads_and_numpy_reads_it_back(self):
        arrays = {}
        for kind, version, order, endian in itertools.product(KINDS, (1, 2, 3), "CF", "<>"):
            path = self.folder / f"{kind}-{version}{order}{ord(endian)}.npy"
            arrays[path] = array = sample(kind)
            spelt = array.astype(array.dtype.newbyteorder(endian), order=order)
            with path.open("wb") as file:
                np.lib.format.write_array(file, spelt, version=(version, 0))
        self.convert(arrays)
        for path, array in arrays.items():
            with self.subTest(path.name):
                self.assert_same_bits(np.load(f"{path}.npy"), array)

    @needs_zip
    def test_members_of_archives_load(self):
        path, small = self.folder / "data.npz", sample("float32")
        large = np.random.default_rng(2).random((50, 60, 100), "float32")
        members = {"u": small, "u.old": large, "deep/ρ": np.asfortranarray(large.astype(">f4"))}
        for save in (np.savez, np.savez_compressed):
            save(path, **members)
            for name, array in (members | {"u.npy": small}).items():
                self.convert([f"{path}/{name}"])
                self.assert_same_bits(np.load(f"{path}.npy"), array.astype("float32"))
            save(path, small)
            self.convert([path])
            self.assert_same_bits(np.load(f"{path}.npy"), small)

        with zipfile.ZipFile(path, "a") as archive:  # so many need zip64's directory
            for k in range(66_000):
                archive.writestr(str(k), "")
        self.convert([f"{path}/arr_0"])
        self.assertIn("'28' and 65971 more", self.convert([path], status=1))

    @needs_zip
    def test_bad_archives_name_the_cause(self):
        path, u = self.folder / "data.npz", np.ones((50, 60, 100), "float32")
        np.savez(path, u=u, count=np.arange(3), things=np.array([None]))
        for member, cause in [
            ("", "holds 'u', 'count', 'things': choose one, as"),
            ("/v", "has no 'v': it holds 'u', 'count', 'things'"),
            ("/count", "data.npz/count: its shape is (3,)"),
            ("/things", "pickled"),
        ]:
            self.assertIn(cause, self.convert([f"{path}{member}"], status=1))
        whole = path.read_bytes()
        for damaged, cause in [
            (whole[:-30], "truncated or damaged"),
            (whole[:1_100_000] + b"x" + whole[1_100_001:], "CRC"),
            (whole[30 + whole[26] + whole[28] :], "no .npz archive"),
        ]:
            path.write_bytes(damaged)
            self.assertIn(cause, self.convert([f"{path}/u"], status=1))
        np.savez(path)
        self.assertIn("holds no array", self.convert([path], status=1))
        self.assertFalse(Path(f"{path}.npy").exists())

    def test_vtk_reads_images_and_series(self):
        for path, array in self.converted_samples():
            with self.subTest(path.name):
                expected = as_reals(array).reshape(60, -1)
                if path.name.startswith("vec2"):
                    expected = np.pad(expected, ((0, 0), (0, 1)))
                image = read_image(f"{path}.vti")
                self.assertEqual(image.GetDimensions(), (5, 4, 3))
                self.assertEqual(image.GetOrigin(), (0.1, -2, 3e-7))
                self.assertEqual(image.GetSpacing(), (0.5, 1 / 3, 4))
                arrays = [
                    image.GetPointData().GetArray(name)
                    for name in ("u", '<ρ> & "ü\'s"\t/><AppendedData')
                ]
                frames = list(ElementTree.parse(f"{path}&.pvd").iter("DataSet"))
                self.assertEqual([float(frame.attrib["timestep"]) for frame in frames], [0, 0.1])
                arrays += [
                    read_image(self.folder / frame.attrib["file"]).GetPointData().GetArray("u")
                    for frame in frames
                ]
                for found in arrays:
                    assert_array_equal(vtk_to_numpy(found).reshape(60, -1), expected)

    def test_vtk_reads_stretched_grids(self):
        path, u = self.folder / "nodes-.npy", np.random.default_rng(3).random((3, 4, 5), "float32")
        np.save(path, u)
        self.convert([path])
        x, y, z = [-1, 0.1, 1 / 3, 2, 7], [0, 0.5, 1, 1.5], [0, 3e-7, 1]
        (frame,) = ElementTree.parse(f"{path}&.pvd").iter("DataSet")
        for file in (f"{path}.vtr", f"{path}.pvtr", self.folder / frame.attrib["file"]):
            axes, values = read_grid(file, "u")
            self.assertEqual(axes, [x, y, z])
            assert_array_equal(values, u.ravel())

        axes, values = read_grid(f"{path}.slice.vtr", "u")
        self.assertEqual(axes, [x[1::2], z, [0]])
        assert_array_equal(values, u[:, 2, 1::2].ravel())

        axes, values = read_grid(f"{path}.cells.vtr", "centred")
        self.assertEqual(
            axes, [[(a + b) / 2 for a, b in itertools.pairwise(faces)] for faces in (x, [*y, 2], z)]
        )
        u = u + np.roll(u, -1, axis=1)
        u = u[1:] + u[:-1]
        expected = np.broadcast_arrays(axes[0], (u[..., 1:] + u[..., :-1]) / 8, 0)
        np.testing.assert_allclose(values, np.stack(expected, -1).reshape(-1, 3), rtol=1e-6)

    @needs_hdf5
    def test_h5py_reads_checkpoints(self):
        for path, array in self.converted_samples():
            with self.subTest(path.name), h5py.File(f"{path}.h5") as file:
                self.assertEqual(dict(file.attrs), {"heddle_checkpoint": 2, "step": 42})
                self.assertEqual(file["Δt"][()], 0.5)
                self.assert_same_bits(file["u"][()], as_reals(array))
                self.assertEqual(file["u"].attrs["crc32"], zlib.crc32(array.tobytes()))

    @needs_hdf5
    def test_a_checkpoint_from_h5py_loads_if_its_version_is_known(self):
        path = self.folder / "made.h5"
        with h5py.File(path, "w") as file:
            file.create_dataset("u", data=np.array([1, 2, 3], "float32"), compression="gzip")
        self.assertIn("no checkpoint", self.convert([path], status=1))
        with h5py.File(path, "a") as file:
            file.attrs.update(heddle_checkpoint=3, step=0)
        self.assertIn("version 3", self.convert([path], status=1))
        with h5py.File(path, "a") as file:
            file.attrs["heddle_checkpoint"] = 1
        self.convert([path])
        assert_array_equal(np.load(f"{path}.npy"), [1, 2, 3])

    def rewritten(self, file_options, **dataset_options):
        path = self.folder / "rewritten.h5"
        with h5py.File(path, "w", **file_options) as file:
            file.attrs.update(heddle_checkpoint=2, step=5.0)
            values = np.array([1, 2, 3], "float32")
            file.create_dataset("u", data=values, **dataset_options)
            file["u"].attrs["crc32"] = zlib.crc32(values.tobytes())
        return path

    @needs_hdf5
    def test_a_rewritten_checkpoint_loads(self):
        for file_options, dataset_options in [
            ({"userblock_size": 1024}, {"dtype": ">f4"}),
            ({"libver": "v110"}, {"compression": "gzip", "shuffle": True, "fletcher32": True}),
            ({"track_order": True}, {"chunks": (2,), "maxshape": (None,), "fletcher32": True}),
        ]:
            path = self.rewritten(file_options, **dataset_options)
            self.convert([path])
            assert_array_equal(np.load(f"{path}.npy"), [1, 2, 3])

    @needs_hdf5
    def test_the_latest_format_loads_or_is_named(self):
        for options in ({}, {"compression": "gzip"}):
            path = self.rewritten({"libver": "latest"}, **options)
            result = subprocess.run(
                [os.environ["EXCHANGE"], path], capture_output=True, text=True, check=False
            )
            if result.returncode == 0:  # it depends on the two versions of HDF5
                assert_array_equal(np.load(f"{path}.npy"), [1, 2, 3])
            else:
                self.assertIn("newer format", result.stderr)

    @needs_hdf5
    def test_an_edited_checkpoint_says_how_to_load_it(self):
        path = self.rewritten({})
        with h5py.File(path, "a") as file:
            file["u"][1] = 7
            file.flush()
            self.assertIn("has it open for writing", self.convert([path], status=1))
        self.assertIn("delete that dataset's attribute 'crc32'", self.convert([path], status=1))
        with h5py.File(path, "a") as file:
            del file["u"].attrs["crc32"]
        self.convert([path])
        assert_array_equal(np.load(f"{path}.npy"), [1, 7, 3])
        with h5py.File(path, "a") as file:
            file.attrs["step"] = 2.5
        self.assertIn("integer attribute 'step'", self.convert([path], status=1))

    @needs_hdf5
    def test_a_compression_that_cannot_be_read_is_named(self):
        path = self.rewritten({}, compression="lzf")
        self.assertIn("filter lzf", self.convert([path], status=1))
        for name, packer in itertools.product(("u.h5", "float32-.npy"), (gzip, bz2, lzma)):
            (self.folder / name).write_bytes(packer.compress(path.read_bytes()))
            self.assertIn("is compressed with", self.convert([self.folder / name], status=1))

    @needs_png
    def test_every_kind_of_png_gives_the_same_mask(self):
        dark = np.random.default_rng(2).random((11, 13, 1)) < 0.5
        spellings = []
        for depth in (1, 2, 4, 8, 16):
            top = 2**depth - 1
            grey = np.where(dark, top // 2, top // 2 + 1)
            spellings.append((grey, 0, depth, []))
            if depth <= 8:
                spellings.append((dark * 1, 3, depth, [(b"PLTE", bytes([255, 255, 0, 0, 0, 255]))]))
                spellings.append((dark * 1, 3, depth, [(b"PLTE", bytes(6)), (b"tRNS", b"\0")]))
            if depth >= 8:
                spellings.append((dark * 1, 0, depth, [(b"tRNS", bytes(2))]))
                spellings.append((np.where(dark, [top, 0, 0], [0, top, 0]), 2, depth, []))
                spellings.append((np.where(dark, [0, top], [0, top // 4]), 4, depth, []))
                spellings.append((np.where(dark, [0, 0, top, top], 0), 6, depth, []))
        paths = []
        for (samples, colour_type, depth, chunks), interlaced in itertools.product(
            spellings, (False, True)
        ):
            paths.append(self.folder / f"{len(paths)}-type{colour_type}-depth{depth}.png")
            paths[-1].write_bytes(png_bytes(samples, colour_type, depth, interlaced, chunks))
        for mode in ("1", "L", "P", "RGB", "RGBA"):
            paths.append(self.folder / f"pillow-{mode}.png")
            Image.fromarray(~dark[..., 0]).convert("L").convert(mode).save(paths[-1])
        self.convert(paths)
        for path in paths:
            assert_array_equal(np.load(f"{path}.npy"), dark[::-1, :, 0], path.name)

    @needs_png
    def test_a_png_that_claims_too_much_is_refused(self):
        path = self.folder / "huge.png"
        path.write_bytes(png_bytes(np.zeros((2, 2, 1), int), 0, 8, size=(30000, 20000)))
        self.assertIn("cannot hold its 20000 x 30000 pixels", self.convert([path], status=1))

    @needs_png
    def test_pillow_reads_pictures(self):
        path = self.folder / "picture-.npy"
        np.save(path, np.array([[-2, -1, 0], [1, 4, np.nan]], "float32"))
        self.convert([path])
        with Image.open(f"{path}.bare.png") as bare:
            self.assertEqual(bare.size, (6, 4))
            self.assertEqual(bare.getpixel((5, 0)), (128, 128, 128))
            brightness = np.asarray(bare.convert("L"), int)[::-2, ::2].ravel()[:5]
        self.assertTrue(np.all(np.diff(brightness) > 20), brightness)
        with Image.open(f"{path}.png") as labelled:
            pixels = np.asarray(labelled, int)
        negative, zero, positive = pixels[-1, 0], pixels[-1, 500], pixels[0, 256]
        self.assertTrue(
            negative[2] > negative[0] and zero.min() > 240 and positive[0] > positive[2]
        )
        bar_ends = pixels[[32, -13], 530]
        assert_array_equal(bar_ends[0], positive)
        self.assertGreater(bar_ends[1, 2], bar_ends[1, 0])
        self.assertGreater(np.count_nonzero(pixels[:, 552:].max(axis=2) < 100), 100, "no labels")

    def test_vtks_sphere_becomes_a_ball(self):
        sphere = vtkSphereSource()
        sphere.SetCenter(12, 10, 8)
        sphere.SetRadius(6.5)
        sphere.SetThetaResolution(64)
        sphere.SetPhiResolution(64)
        writer = vtkSTLWriter()
        writer.SetInputConnection(sphere.GetOutputPort())
        paths = [self.folder / "text.stl", self.folder / "binary.stl"]
        for file_type, path in enumerate(paths, 1):
            writer.SetFileType(file_type)
            writer.SetFileName(str(path))
            writer.Write()
        self.convert(paths)
        z, y, x = np.indices((16, 20, 24))
        for path in paths:
            assert_array_equal(
                np.load(f"{path}.npy"), (x - 12) ** 2 + (y - 10) ** 2 + (z - 8) ** 2 < 6.5**2
            )


if __name__ == "__main__":
    unittest.main()
