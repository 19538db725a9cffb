#!/usr/bin/env python3
"""Makes tiny kernels, and wraps them as a kernel's build does.

  make.py kernel [ID]             vmlinux, `payload` (stripped, with relocations), moved.elf (linked where it
                                  ran), kallsyms, and kcore_dir/ with the first instruction of `submit` patched
  make.py memory ORDER LAYOUT     plain memory, with f0, f1... every 16 bytes from 0x100
  make.py WRAPPING <in >out       bzimage, image, s390, zboot or uki
  make.py core ADDRESS <in >out   a kcore of that code
"""
import pathlib
import struct
import subprocess
import sys

HERE = pathlib.Path(__file__).resolve().parent
LINKED, RAN = 0xFFFFFFFF81000000, 0xFFFFFFFF89400000
BUILD_ID = b"no file has this id."


def shell(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def padded(data, alignment):
    return data + bytes(-len(data) % alignment)


def symbol_table(symbols, order, layout, own_offset=0):
    """`symbols` are (offset, type and name), with an absolute address where the type is A."""
    tokens = [bytes([byte]) if 32 < byte < 127 else b"\1" for byte in range(256)]
    tokens[200], tokens[3] = b"text", b"Tf"
    wide, alignment = ("Q" if layout == "4.14" else "I"), (4 if layout == "7.0" else 8)
    names, markers = b"", []
    for index, (_, name) in enumerate(symbols):
        if index % 256 == 0:
            markers.append(len(names))
        name = name.encode().replace(b"text", b"\xc8").replace(b"Tf", b"\3")
        names += (bytes([len(name)]) if len(name) < 128 else bytes([len(name) & 127 | 128, len(name) >> 7])) + name

    def array(kind, values):
        return padded(struct.pack(f"{order}{len(values)}{kind}", *values), alignment)

    starts = [sum(len(token) + 1 for token in tokens[:index]) for index in range(256)]
    sequence = padded(b"".join(index.to_bytes(3, "big") for index in range(len(symbols))), alignment)
    table = (array(wide, [len(symbols)]) + padded(names, alignment) + array(wide, markers) +
             (sequence if layout == "6.1" else b"") + padded(b"\0".join(tokens) + b"\0", alignment) + array("H", starts))
    if layout == "7.0":
        first = own_offset + len(table)
        return table + array("i", [offset - first - 4 * index for index, (offset, _) in enumerate(symbols)])
    is_negated = any(name[0] == "A" for _, name in symbols)
    offsets = array("i", [-1 - offset if is_negated and name[0] != "A" else offset for offset, name in symbols])
    offsets += array("Q", [LINKED])
    return table + offsets + sequence if layout == "6.4" else offsets + table


def memory(order, layout):
    order = {"little": "<", "big": ">"}[order]
    symbols = [(0, "T_text"), (0, "T_stext"), *((0x100 + 16 * index, f"Tf{index}") for index in range(600)),
               (0x2F00, "t" + "long" * 40), (0x3000, "D_etext"), (0x7000, "Dvariable"), (0x7008, "D_edata")]
    note = struct.pack(order + "III", 4, 20, 3) + b"GNU\0" + BUILD_ID
    code = b"".join(struct.pack(">I", offset) for offset in range(0, 0x3000, 4))
    decoy = padded(b"\0".join(b"%d" % digit for digit in range(10)) + b"\0", 64)
    return padded(code + decoy + symbol_table(symbols, order, layout, 0x3040) + note + b"Linux version 1.2 ", 0x8000)


def relocations():
    lists = {"64": [], "per_cpu": [], "32": []}
    for section in shell("readelf -rW vmlinux").split("Relocation section '.rela")[1:]:
        for row in map(str.split, section.splitlines()[2:] if section.startswith((".text", ".data'")) else []):
            if len(row) < 4:
                continue
            is_per_cpu = int(row[3], 16) < LINKED
            kind = ({"R_X86_64_PC32": "per_cpu"} if is_per_cpu else {"R_X86_64_64": "64", "R_X86_64_32S": "32"}).get(row[2])
            if kind:
                lists[kind].append(int(row[0], 16) & 0xFFFFFFFF)
    return b"".join(struct.pack(f"<{len(places) + 1}I", 0, *places) for places in lists.values())


def kernel(build_id=BUILD_ID.hex()):
    shell(f"gcc -O2 -g -mcmodel=kernel -fno-pic -fno-stack-protector -fcf-protection=none -c {HERE}/kernel.c")
    for name, start in ("vmlinux", LINKED), ("moved.elf", RAN):
        shell(f"ld -q -n --no-warn-rwx-segments --build-id=0x{build_id} --defsym START={start:#x} -T {HERE}/kernel.ld "
              f"kernel.o -o {name}")
    shell("pahole --btf_encode_detached=btf vmlinux && objcopy --add-section .BTF=btf vmlinux")
    symbols = [(int(address, 16), kind, name) for address, kind, name in map(str.split, shell("nm -n vmlinux").splitlines())
               if name != "START"]
    symbols = [(address, "A" + name) if address < LINKED else (address - LINKED, kind + name)
               for address, kind, name in symbols]
    offset_of = {name[1:]: offset for offset, name in symbols}
    # A table of fewer than 256 symbols has no marker to confirm it.
    symbols += [(offset_of["_end"] + 8 + index, f"bfiller{index}") for index in range(300)]
    listed = "".join(f"{offset + (RAN if name[0] != 'A' else 0):016x} {name[0]} {name[1:]}\n" for offset, name in symbols)
    pathlib.Path("kallsyms").write_text(listed)

    shell("objcopy -S -R '.rela*' vmlinux payload && objcopy -O binary -j .text moved.elf text")
    stripped = pathlib.Path("payload").read_bytes()
    table = symbol_table(symbols, "<", "6.1")
    room = (stripped.index(bytes(0x2FF0)) + 15) // 8 * 8
    pathlib.Path("payload").write_bytes(stripped[:room] + table + stripped[room + len(table):] + relocations())

    text = bytearray(pathlib.Path("text").read_bytes())
    text[offset_of["submit"]:offset_of["submit"] + 4] = b"\x0f\x1f\x40\x00"
    pathlib.Path("kcore_dir").mkdir(exist_ok=True)
    pathlib.Path("kcore_dir/kallsyms").write_text(listed)
    pathlib.Path("kcore_dir/kcore").write_bytes(core(RAN, text))


def core(address, code):
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQQIHHHHHH", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    return header + struct.pack("<IIQQQQQQ", 1, 7, 120, address, 0, len(code), len(code), 1) + code


def wrapped(wrapping, inner):
    if wrapping == "bzimage":
        setup = bytearray(3 * 512 + 16)
        setup[0x1F1], setup[0x202:0x208] = 2, b"HdrS\x0f\2"
        struct.pack_into("<II", setup, 0x248, 16, len(inner))
        return setup + inner + b"decompressor"
    if wrapping == "image":
        return b"MZ".ljust(56, b"\0") + b"ARMd".ljust(8, b"\0") + inner[64:]
    if wrapping == "s390":
        return bytes(0x10008) + b"S390EP\0\1" + b"\x28\xb5\x2f\xfd and code" + bytes(3) + inner + bytes(100)
    if wrapping == "zboot":
        return (b"MZ\0\0zimg" + struct.pack("<II", 64, len(inner))).ljust(64, b"\0") + inner + b"signature"
    headers = b"MZ".ljust(0x3C, b"\0") + struct.pack("<I4sHH12xHH", 0x40, b"PE", 0, 2, 0, 0)
    for name in b".text", b".linux":
        headers += struct.pack("<8sIIII16x", name, len(inner), 0, len(inner), 512)
    return headers.ljust(512, b"\0") + inner


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command == "kernel":
        kernel(*arguments)
    elif command == "core":
        sys.stdout.buffer.write(core(int(arguments[0], 16), sys.stdin.buffer.read()))
    else:
        sys.stdout.buffer.write(memory(*arguments) if command == "memory" else wrapped(command, sys.stdin.buffer.read()))
