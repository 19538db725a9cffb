#!/usr/bin/env python3
"""seeds.py FOLDER: writes small first inputs to FOLDER/seeds/NAME, and their binaries to FOLDER/jail."""
import collections
import pathlib
import re
import shutil
import struct
import subprocess
import sys

TESTS = pathlib.Path(__file__).resolve().parent.parent
FOLDER = pathlib.Path(sys.argv[1]).resolve()
SHARED = TESTS.parent.parent / "shared/recordings"
LARGEST = 48 << 10
SMALL = "-O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro,--build-id"


def shell(command):
    """What the command prints. A missing tool costs only its seeds."""
    return subprocess.run(command, shell=True, cwd=FOLDER / "scratch", capture_output=True).stdout


def seed(fuzzer, name, data):
    (FOLDER / "seeds" / fuzzer).mkdir(parents=True, exist_ok=True)
    if data:
        (FOLDER / "seeds" / fuzzer / name).write_bytes(data[:LARGEST])


def few_records(records, order):
    """The first few of each type."""
    kept, seen, at = b"", collections.Counter(), 0
    while at + 8 <= len(records):
        kind, mode, size = struct.unpack_from(order + "IHH", records, at)
        if size < 8:
            break
        if kind in (66, 71):  # tracing data and hardware traces follow their record
            size += struct.unpack_from(order + ("I" if kind == 66 else "Q"), records, at + 8)[0]
        seen[kind, mode & 7] += 1
        if seen[kind, mode & 7] <= {9: 5, 64: 9, 80: 30, 10: 8}.get(kind, 2) and len(kept) + size < LARGEST / 2:
            kept += records[at:at + size]
        at += size
    return kept


def thinned(data):
    order = "<" if data[8] else ">"
    header_size, = struct.unpack_from(order + "Q", data, 8)
    if header_size == 16:
        return data[:16] + few_records(data[16:], order)
    start, size = struct.unpack_from(order + "QQ", data, 40)
    records = few_records(data[start:start + size], order)
    out = bytearray(data[:start] + records)
    struct.pack_into(order + "Q", out, 48, len(records))
    features = sum(bin(byte).count("1") for byte in data[72:104]) if header_size > 72 else 0
    sections = b""
    for index in range(features):
        offset, length = struct.unpack_from(order + "QQ", data, start + size + 16 * index)
        section = data[offset:offset + length] if length < 2000 or index == 0 else b""
        out += struct.pack(order + "QQ", start + len(records) + 16 * features + len(sections), len(section))
        sections += section
    return bytes(out + sections)


def recordings():
    found = {f"{path.parent.name}-{path.name}": path.read_bytes() for path in TESTS.glob("fixtures/*/*.data")}
    found |= {path.stem: shell(f"zstd -dc {path}") for path in SHARED.glob("public/*.zst")}
    for index, options in enumerate(["--call-graph dwarf,512 -d -W", "-g -z", "-g --switch-events --all-cgroups -I"]):
        record = f"perf record -q -N --no-bpf-event -e cpu-clock -F 300 {options}"
        found[f"own-{index}"] = shell(f"{record} ../jail/opt/demo/ledger >/dev/null && cat perf.data")
        found[f"own-pipe-{index}"] = shell(f"{record} -o - ../jail/opt/demo/ledger")
    for name, data in found.items():
        if len(data) > 104:
            seed("recording", name, thinned(data))


def packs():
    fixture = TESTS / "fixtures/pack"
    seed("pack", "pack", (fixture / "version-1.pack").read_bytes())
    seed("pack", "stack-copies", thinned(shell(f"zstd -dc {fixture}/perf.data.zst")))
    shutil.copytree(FOLDER / "seeds/recording", FOLDER / "seeds/pack", dirs_exist_ok=True)
    shell(f"tar --zstd -xf {fixture}/version-1.pack files && cp -r files/opt ../jail")
    for name in "stack-copies", "demo-perf.data", "own-pipe-0":
        pack = f"{TESTS}/../build/perfsift pack --symfs ../jail -i ../seeds/pack/{name} -o out >/dev/null"
        seed("pack", f"{name}.tar", shell(f"{pack} && zstd -dc <out"))


def binaries():
    inlines = TESTS / "programs/inlines"
    for index, compiler in enumerate(
            ["gcc -gdwarf-5", "gcc -gdwarf-4", "gcc -gdwarf-2", "gcc -g -gdwarf64", "gcc -g -fdebug-types-section",
             "gcc -g -gz", "gcc -g -fno-asynchronous-unwind-tables -fno-exceptions", "gcc -g -gsplit-dwarf",
             "clang -gdwarf-5", "clang -gdwarf-4", "clang -g -fuse-ld=lld --target=aarch64-linux-gnu"]):
        for source in (inlines / "second.cpp", inlines / "plain.c", TESTS / "programs/stalls.c"):
            out = FOLDER / f"jail/{source.stem}-{index}"
            seed("dwarf", out.name, shell(f"{compiler} {SMALL} {source} -o {out} && cat {out}"))
    for path in [*TESTS.glob("fixtures/*/symfs/opt/workload/*"), TESTS / "fixtures/demo/opt/demo/ledger"]:
        name = "-".join(path.parts[-5:])
        seed("dwarf", name, path.read_bytes() if path.stat().st_size < LARGEST else None)
        seed("elf", name, shell(f"llvm-objcopy -g {path} out && cat out"))

    operands = TESTS / "programs/operands.c"
    for index, compiler in enumerate(["gcc", "gcc -s", "gcc -fcf-protection -Wl,-z,now,-z,ibtplt", "gcc -c", "gcc -m32",
                                      "clang -fuse-ld=lld", "clang -c --target=aarch64-linux-gnu",
                                      "clang -c --target=s390x-linux-gnu"]):
        for source in (operands, inlines / "plain.c"):
            seed("elf", f"{source.stem}-{index}", shell(f"{compiler} {SMALL} {source} -o out && cat out"))
    shell(f"gcc {SMALL} {operands} -o plain && objcopy --only-keep-debug plain mini && xz -f mini")
    seed("elf", "mini-debug-info", shell("objcopy -S --add-section .gnu_debugdata=mini.xz plain out && cat out"))
    for packer in ("xz", "zstd", "gzip"):
        seed("elf", packer, shell(f"{packer} -c plain"))


def types():
    (FOLDER / "scratch/types.cpp").write_text("""
        enum Kind : char { a, b }; typedef volatile long Count; struct Base { virtual int run(); Count uses; };
        template <class T> struct Box { T* items; unsigned size : 5, flags : 9; union { float real; T* other; }; };
        struct Node : Base { Node* next; Kind kind; int grid[3][4]; Box<Node> box; int Node::*field; char rest[]; };
        static Node* table[8]; thread_local Count total; Node* make(int);
        int walk(Node* n, int i) { int s = 0; for (; n; n = n->next) s += n->grid[i][2] + n->box.flags; return s; }
        float pick(Box<Node>& box, int i) { table[i] = make(i); total = table[i]->run(); return box.items[i].box.real; }""")
    for index, compiler in enumerate(["gcc -g", "gcc -gdwarf-4 -fdebug-types-section", "gcc -gdwarf-2", "gcc -g -O0",
                                      "clang -g", "clang -g -fuse-ld=lld --target=aarch64-linux-gnu",
                                      "clang -g -c --target=s390x-linux-gnu"]):
        for source in (FOLDER / "scratch/types.cpp", TESTS / "programs/stalls.c", TESTS / "programs/operands.c"):
            name, options = compiler.split(" ", 1)
            seed("type", f"{source.stem}-{index}", shell(f"{name} {SMALL} {options} {source} -o out && cat out"))


def baselines():
    def saved(name, options):
        return shell(f"{TESTS}/../build/perfsift report --format json --symfs ../jail {options} -i ../seeds/recording/{name}")

    for index, options in enumerate(["-g none", "-g none --hierarchy", "-g none --no-children -s dso,sym"]):
        seed("baseline", f"one-{index}", saved("demo-perf.data", options))
        seed("baseline", f"two-{index}", saved("s390x-fp.data", options) + b"\0" + saved("aarch64-fp.data", options))


def kernels():
    make = f"python3 {TESTS}/programs/kernel/make.py"
    shell(f"{make} kernel")
    seed("boot_image", "stripped", shell("cat payload"))
    for index, packer in enumerate(["gzip", "xz", "lz4 -l", "zstd"]):
        seed("boot_image", f"bzimage-{index}", shell(f"{packer} -c <payload | {make} bzimage"))
    for layout in "4.14", "6.1", "6.4", "7.0":
        seed("boot_image", layout, shell(f"{make} memory little {layout} | cat - btf | {make} image"))
    seed("boot_image", "efi", shell(f"{make} memory little 6.4 | {make} image | gzip | {make} zboot | {make} uki"))
    btf = shell("cat btf")
    seed("btf", "kernel", btf)
    # One more type, a pointer to the first, and no strings.
    seed("btf", "module", btf + struct.pack("<HBB5I3I", 0xEB9F, 1, 0, 24, 0, 12, 12, 0, 0, 2 << 24, 1))


def jit_dumps():
    shell("node --perf-prof --perf-prof-unwinding-info --always-turbofan -e 'for (let i = 0; i < 9; i++) (x => x * i)(i)'")
    shell("python3 -X perf_jit -c \"import os; os.rename(f'/tmp/jit-{os.getpid()}.dump', 'jit-0.dump')\"")
    shell(f"cc -O1 {TESTS}/programs/jit.c -o jit && ./jit dump . </dev/null")
    for index, path in enumerate(sorted((FOLDER / "scratch").glob("jit-*.dump"))):
        data, starts = path.read_bytes(), [40]
        while starts[-1] + 8 <= len(data):
            starts.append(starts[-1] + struct.unpack_from("=I", data, starts[-1] + 4)[0])
        # The last records, and a move of function 1.
        move = struct.pack("=2IQ2I5Q", 1, 64, 1 << 62, *struct.unpack_from("=I", data, 20) * 2, 4096, 0, 4096, 8, 1)
        seed("jit_dump", str(index), data[:40] + data[starts[-10:][0]:] + move)


def go_tables():
    """Go's own programs are megabytes long. These have one function with one inlined call, in each layout."""
    for release, magic in (2, 0xfffffffb), (16, 0xfffffffa), (18, 0xfffffff0), (20, 0xfffffff1):
        parts = "names - table, files - table, file_names - table, streams - table, entries - table"
        header = {2: "1", 16: f"1, 1, {parts}"}.get(release, f"1, 1, code, {parts}")
        entry, code = (".long", "0") if release >= 18 else (".dc.a", "code")
        names, file_names, streams, records = ["table"] * 4 if release == 2 else "names file_names streams entries".split()
        (FOLDER / "scratch/go.s").write_text(f"""
            .text; code: .fill 32
            .section .gopclntab, "a"; table: .long {magic}; .byte 0, 0, 1, word_size; .dc.a {header}
            entries: {entry} {code}, record - {records}, {code} + 32; .long files - table
            record: {entry} {code}; .long names - {names}, 0, 0, whole - {streams}, whole - {streams}, lines - {streams}, 3
            .long {"0, " * (release >= 20)} 0, 4 << 24, 0, 0, calls - {streams}, -1, -1, -1, 0
            names: .asciz "main.hot"; inlined: .asciz "main.add"
            files: .long file_names - {file_names}; file_names: .asciz "sum.go"
            streams: .byte 0; whole: .byte 2, 32, 0; lines: .byte 20, 8, 3, 8, 4, 16, 0; calls: .byte 0, 8, 2, 8, 1, 16, 0
            .section .rodata; data: .long {"0" if release >= 20 else "0, 0, 0"}, inlined - names, 4, 0
            .section .noptrdata, "aw"; module: .dc.a table; second: .dc.a names, {"0, " * 20} code, {"0, " * 15} data
            .dc.a {"0, " * 9} 0; word_size = second - module\n""")
        for index, options in enumerate(["-static", "-shared", "-static -m32"]):
            seed("go_table", f"{release}-{index}", shell(f"gcc -nostdlib -s -Wl,-N {options} go.s -o out && cat out"))


def texts():
    kallsyms = (b"0000000000000000 A percpu\nffffffff81000000 T _text\nffffffff81000100 t idle\nffffffff81000200 T _etext\n"
                b"ffffffff82000000 d data\nffffffffc0000000 t fat_get\t[fat]\r\nffffffffc0000040 b cache\t[fat]")
    seed("symbol_list", "kallsyms", kallsyms)
    seed("symbol_list", "jit", b"\xef\xbb\xbf1000 80 JS:*f a.js:1\r\n0x1040 0x10 inner\n\n1000 20 Lx;::run")
    names = shell("nm -D $(gcc -print-file-name=libstdc++.so)").split()[2::300]
    for mangling in ("", "-C symbol-mangling-version=v0"):
        names += shell(f"rustc {mangling} --emit obj {TESTS}/programs/generic.rs -o out && nm -j out").split()[:40]
    for index, name in enumerate(names):
        seed("name", str(index), name)
    for group in pathlib.Path("/sys/kernel/tracing/events").glob("*/"):
        for path in sorted(group.glob("*/format"))[:3]:
            text = re.sub(rb"ID: \d+", b"ID: 1", path.read_bytes())
            if len(text) < 3000:
                seed("tracepoint", path.parent.name, text + b"\0\1\0\0\0" + b"\x40\0\4\0" * 40)


(FOLDER / "scratch").mkdir(parents=True, exist_ok=True)
for root in [*TESTS.glob("fixtures/*/symfs/opt"), TESTS / "fixtures/demo/opt"]:
    shutil.copytree(root, FOLDER / "jail/opt", dirs_exist_ok=True)
recordings()
packs()
binaries()
types()
baselines()
kernels()
jit_dumps()
go_tables()
texts()
