#include "arch/s390x/operations.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace perfsift::arch::s390x {
namespace {

using enum Action;
using enum Form;
using enum Use;

// Instructions with one first byte that act alike. `rest` has the other byte of each opcode; where the
// first byte is the whole opcode, `first` is 0 and `rest` has that.
struct Family {
  uint8_t first;
  std::string_view rest;
  Operation operation;
};

using namespace std::string_view_literals;
constexpr bool narrow = true;

// NOLINTBEGIN(modernize-raw-string-literal): these are opcodes, and only by chance letters
constexpr Family families[] = {
    {0, "\x07\x15\x19\x47"sv, {Registers, Nothing}},                             // bcr clr cr bc
    {0, "\x12\x18"sv, {Registers, Move, None, 0, narrow}},                       // ltr lr
    {0, "\x1a\x1e"sv, {Registers, Add, None, 0, narrow}},                        // ar alr
    {0, "\x1c\x1d\x8c\x8d\x8e\x8f"sv, {Based, ClobberPair}},                     // mr dr, double shifts
    {0, "\x28\x38"sv, {Registers, Float}},                                       // ldr ler
    {0, "\x41"sv, {Indexed, Address}},                                           // la
    {0, "\x42"sv, {Indexed, Nothing, Write, 1}},                                 // stc
    {0, "\x40"sv, {Indexed, Nothing, Write, 2}},                                 // sth
    {0, "\x50"sv, {Indexed, Nothing, Write, 4}},                                 // st
    {0, "\x43"sv, {Indexed, Clobber, Read, 1}},                                  // ic
    {0, "\x48\x4a\x4b\x4c"sv, {Indexed, Clobber, Read, 2}},                      // lh ah sh mh
    {0, "\x49"sv, {Indexed, Nothing, Read, 2}},                                  // ch
    {0, "\x54\x56\x57\x58\x5a\x5b\x5e\x5f\x71"sv, {Indexed, Clobber, Read, 4}},  // n o x l a s al sl ms
    {0, "\x5c\x5d"sv, {Indexed, ClobberPair, Read, 4}},                          // m d
    {0, "\x55\x59"sv, {Indexed, Nothing, Read, 4}},                              // cl c
    {0, "\x60"sv, {Indexed, Float, Write, 8}},                                   // std
    {0, "\x68"sv, {Indexed, Float, Read, 8}},                                    // ld
    {0, "\x70"sv, {Indexed, Float, Write, 4}},                                   // ste
    {0, "\x78"sv, {Indexed, Float, Read, 4}},                                    // le
    {0, "\x89"sv, {Based, ShiftLeft, None, 0, narrow}},                          // sll
    {0, "\x90"sv, {Based, Nothing, Write, 4}},                                   // stm
    {0, "\x98"sv, {Based, LoadMany, Read, 4}},                                   // lm
    {0, "\x91\x95"sv, {Based, Nothing, Read, 1}},                                // tm cli
    {0, "\x92"sv, {Based, Nothing, Write, 1}},                                   // mvi
    {0, "\x94\x96\x97"sv, {Based, Nothing, Update, 1}},                          // ni oi xi
    {0, "\xba"sv, {Based, Clobber, Update, 4}},                                  // cs
    {0, "\xbd"sv, {Based, Nothing, Read}},                                       // clm
    {0, "\xbe"sv, {Based, Nothing, Write}},                                      // stcm
    {0, "\xbf"sv, {Based, Clobber, Read}},                                       // icm
    {0, "\xd2"sv, {Characters, Nothing, Write}},                                 // mvc
    {0, "\xd4\xd6\xd7\xdc"sv, {Characters, Nothing, Update}},                    // nc oc xc tr
    {0, "\xd5"sv, {Characters, Nothing, Read}},                                  // clc

    {0xa7, "\x00\x01\x02\x03\x04\x0e\x0f"sv, {Immediate, Nothing}},  // tests, brc, chi, cghi
    {0xa7, "\x08"sv, {Immediate, Move, None, 0, narrow}},            // lhi
    {0xa7, "\x09"sv, {Immediate, Move}},                             // lghi
    {0xa7, "\x0a"sv, {Immediate, Add, None, 0, narrow}},             // ahi
    {0xa7, "\x0b"sv, {Immediate, Add}},                              // aghi
    {0xa7, "\x0c\x0d"sv, {Immediate, Multiply}},                     // mhi mghi

    {0xb9, "\x02\x04"sv, {Registers, Move}},                       // ltgr lgr
    {0xb9, "\x12\x14\x16"sv, {Registers, Move, None, 0, narrow}},  // ltgfr lgfr llgfr
    {0xb9, "\x03"sv, {Registers, Negate}},                         // lcgr
    {0xb9, "\x08\x0a\x18\x1a"sv, {Registers, Add}},                // agr algr agfr algfr
    {0xb9, "\x09\x0b\x19\x1b"sv, {Registers, Subtract}},           // sgr slgr sgfr slgfr
    {0xb9, "\x0c\x1c"sv, {Registers, Multiply}},                   // msgr msgfr
    {0xb9,
     "\x0d\x1d\x83\x86\x87\x96\x97\xec"sv,
     {Registers, ClobberPair}},                                          // divisions, flogr, wide products
    {0xb9, "\x20\x21\x30\x31\x60\x61\x72\x73"sv, {Registers, Nothing}},  // comparisons
    {0xb9, "\xe2"sv, {Registers, Choose}},                               // locgr
    {0xb9, "\xe8\xea"sv, {Registers, AddThird}},                         // agrk algrk
    {0xb9, "\xe9\xeb"sv, {Registers, SubtractThird}},                    // sgrk slgrk

    {0xc0, "\x00"sv, {Relative, Address}},                       // larl
    {0xc0, "\x01"sv, {LongImmediate, Move}},                     // lgfi
    {0xc0, "\x04"sv, {LongImmediate, Nothing}},                  // brcl
    {0xc2, "\x00\x01"sv, {LongImmediate, Multiply}},             // msgfi msfi
    {0xc2, "\x04"sv, {LongImmediate, Subtract}},                 // slgfi
    {0xc2, "\x08\x0a"sv, {LongImmediate, Add}},                  // agfi algfi
    {0xc2, "\x0c\x0d\x0e\x0f"sv, {LongImmediate, Nothing}},      // comparisons
    {0xc4, "\x02\x04\x05\x06"sv, {Relative, Clobber, Read, 2}},  // llhrl lghrl lhrl llghrl
    {0xc4, "\x0c\x0d\x0e"sv, {Relative, Clobber, Read, 4}},      // lgfrl lrl llgfrl
    {0xc4, "\x08"sv, {Relative, Move, Read, 8}},                 // lgrl
    {0xc4, "\x07"sv, {Relative, Nothing, Write, 2}},             // sthrl
    {0xc4, "\x0f"sv, {Relative, Nothing, Write, 4}},             // strl
    {0xc4, "\x0b"sv, {Relative, Store, Write, 8}},               // stgrl
    {0xc6, "\x00"sv, {Relative, Nothing}},                       // exrl
    {0xc6, "\x02"sv, {Relative, Nothing, Read}},                 // pfdrl
    {0xc6, "\x04\x05\x06\x07"sv, {Relative, Nothing, Read, 2}},  // comparisons
    {0xc6, "\x0c\x0d\x0e\x0f"sv, {Relative, Nothing, Read, 4}},
    {0xc6, "\x08\x0a"sv, {Relative, Nothing, Read, 8}},

    {0xe3, "\x02\x04"sv, {LongIndexed, Move, Read, 8}},      // ltg lg
    {0xe3, "\x08\x0a"sv, {LongIndexed, Add, Read, 8}},       // ag alg
    {0xe3, "\x18\x1a"sv, {LongIndexed, Add, Read, 4}},       // agf algf
    {0xe3, "\x09\x0b"sv, {LongIndexed, Subtract, Read, 8}},  // sg slg
    {0xe3, "\x0c\x0f\x2a\x80\x81\x82\x83\x88\x89"sv, {LongIndexed, Clobber, Read, 8}},
    {0xe3, "\x0d\x84\x86\x87"sv, {LongIndexed, ClobberPair, Read, 8}},  // dsg mg mlg dlg
    {0xe3, "\x1d\x5c\x96\x97"sv, {LongIndexed, ClobberPair, Read, 4}},  // dsgf mfy ml dl
    {0xe3, "\x8f"sv, {LongIndexed, ClobberPair, Read, 16}},             // lpq
    {0xe3,
     "\x12\x14\x16\x17\x19\x1b\x1c\x1e\x32\x3a\x3b\x51\x53\x54\x56\x57\x58\x5a\x5b\x5e\x5f\x98\x99\xca"sv,
     {LongIndexed, Clobber, Read, 4}},
    {0xe3, "\x15\x1f\x38\x39\x3c\x78\x7a\x7b\x7c\x91\x95"sv, {LongIndexed, Clobber, Read, 2}},
    {0xe3, "\x73\x76\x77\x90\x94"sv, {LongIndexed, Clobber, Read, 1}},  // icy lb lgb llgc llc
    {0xe3, "\x20\x21\x47"sv, {LongIndexed, Nothing, Read, 8}},          // cg clg bic
    {0xe3, "\x30\x31\x55\x59"sv, {LongIndexed, Nothing, Read, 4}},      // cgf clgf cly cy
    {0xe3, "\x34\x79"sv, {LongIndexed, Nothing, Read, 2}},              // cgh chy
    {0xe3, "\x36"sv, {LongIndexed, Nothing, Read}},                     // pfd
    {0xe3, "\x24"sv, {LongIndexed, Store, Write, 8}},                   // stg
    {0xe3, "\x8e"sv, {LongIndexed, Nothing, Write, 16}},                // stpq
    {0xe3, "\x2f"sv, {LongIndexed, Nothing, Write, 8}},                 // strvg
    {0xe3, "\x3e\x50\xcb"sv, {LongIndexed, Nothing, Write, 4}},         // strv sty stfh
    {0xe3, "\x3f\x70"sv, {LongIndexed, Nothing, Write, 2}},             // strvh sthy
    {0xe3, "\x72"sv, {LongIndexed, Nothing, Write, 1}},                 // stcy
    {0xe3, "\x71"sv, {LongIndexed, Address}},                           // lay

    {0xe5, "\x44"sv, {Based, Nothing, Write, 2}},     // mvhhi
    {0xe5, "\x4c"sv, {Based, Nothing, Write, 4}},     // mvhi
    {0xe5, "\x48"sv, {Based, Nothing, Write, 8}},     // mvghi
    {0xe5, "\x54\x55"sv, {Based, Nothing, Read, 2}},  // chhsi clhhsi
    {0xe5, "\x5c\x5d"sv, {Based, Nothing, Read, 4}},  // chsi clfhsi
    {0xe5, "\x58\x59"sv, {Based, Nothing, Read, 8}},  // cghsi clghsi

    {0xe7, "\x06"sv, {Indexed, Nothing, Read, 16}},                      // vl
    {0xe7, "\x0e"sv, {Indexed, Nothing, Write, 16}},                     // vst
    {0xe7, "\x00\x01\x02\x03\x04\x05\x07"sv, {Indexed, Nothing, Read}},  // of one element
    {0xe7, "\x08\x09\x0a\x0b"sv, {Indexed, Nothing, Write}},
    {0xe7, "\x36\x37"sv, {Based, Nothing, Read}},   // vlm vll
    {0xe7, "\x3e\x3f"sv, {Based, Nothing, Write}},  // vstm vstl
    {0xe7, "\x21\x27"sv, {Based, Clobber}},         // vlgv lcbb

    {0xeb, "\x04"sv, {LongBased, LoadMany, Read, 8}},                       // lmg
    {0xeb, "\x98"sv, {LongBased, LoadMany, Read, 4}},                       // lmy
    {0xeb, "\x24\xe3"sv, {LongBased, Nothing, Write, 8}},                   // stmg stocg
    {0xeb, "\x90\xf3"sv, {LongBased, Nothing, Write, 4}},                   // stmy stoc
    {0xeb, "\x0d\xdf"sv, {LongBased, ShiftLeft}},                           // sllg sllk
    {0xeb, "\x30\xe4\xe6\xe7\xe8\xea"sv, {LongBased, Clobber, Update, 8}},  // csg, interlocked updates
    {0xeb, "\x14\xf4\xf6\xf7\xf8\xfa"sv, {LongBased, Clobber, Update, 4}},
    {0xeb, "\x3e"sv, {LongBased, ClobberPair, Update, 16}},     // cdsg
    {0xeb, "\x51\x55"sv, {LongBased, Nothing, Read, 1}},        // tmy cliy
    {0xeb, "\x52"sv, {LongBased, Nothing, Write, 1}},           // mviy
    {0xeb, "\x54\x56\x57"sv, {LongBased, Nothing, Update, 1}},  // niy oiy xiy
    {0xeb, "\x6a\x6e"sv, {LongBased, Nothing, Update, 4}},      // asi alsi
    {0xeb, "\x7a\x7e"sv, {LongBased, Nothing, Update, 8}},      // agsi algsi
    {0xeb, "\x80\x81"sv, {LongBased, Clobber, Read}},           // icmh icmy
    {0xeb, "\xe2"sv, {LongBased, Choose, Read, 8}},             // locg
    {0xeb, "\xf2"sv, {LongBased, Clobber, Read, 4}},            // loc

    {0xec, "\x55\x59"sv, {Immediate, Select}},  // risbg risbgn
    {0xec,
     "\x64\x65\x70\x71\x72\x73\x76\x77\x7c\x7d\x7e\x7f\xe4\xe5\xf6\xf7\xfc\xfd\xfe\xff"sv,
     {Immediate, Nothing}},                                        // compare and branch or trap
    {0xec, "\xd8\xda"sv, {Immediate, AddThird, None, 0, narrow}},  // ahik alhsik
    {0xec, "\xd9\xdb"sv, {Immediate, AddThird}},                   // aghik alghsik

    {0xed, "\x04\x09\x0a\x0b\x0c\x0d\x0e\x0f\x14\x17"sv, {Indexed, Float, Read, 4}},
    {0xed, "\x05\x15\x19\x1a\x1b\x1c\x1d\x1e\x1f"sv, {Indexed, Float, Read, 8}},
    {0xed, "\x64"sv, {LongIndexed, Float, Read, 4}},   // ley
    {0xed, "\x65"sv, {LongIndexed, Float, Read, 8}},   // ldy
    {0xed, "\x66"sv, {LongIndexed, Float, Write, 4}},  // stey
    {0xed, "\x67"sv, {LongIndexed, Float, Write, 8}},  // stdy
};
// NOLINTEND(modernize-raw-string-literal)

std::pair<uint8_t, uint8_t> opcode_of(Bytes code) {
  switch (code[0]) {
    case 0xa7:
    case 0xc0:
    case 0xc2:
    case 0xc4:
    case 0xc6: return {code[0], code[1] & 15};
    case 0xb9:
    case 0xe5: return {code[0], code[1]};
    case 0xe3:
    case 0xe7:
    case 0xeb:
    case 0xec:
    case 0xed: return {code[0], code[5]};
    default: return {0, code[0]};
  }
}

Operation unlisted_operation(Bytes code) {
  // Of the floating-point instructions, those that convert to an integer or read the control word.
  const bool gives_integer = code[0] == 0xb3 && ((code[1] & 0xd8) == 0x98 || (code[1] & 0xf8) == 0xa8 ||
                                                 code[1] == 0x8c || code[1] >= 0xe0);
  if (code[0] == 0xb2 || code[0] == 0xb9 || gives_integer) return {Registers, Clobber};
  if (code[0] == 0xb3 || code[0] == 0xe6 || code[0] == 0xe7 || code[0] == 0xed) return {Registers, Nothing};
  return {Based, Clobber};
}

}  // namespace

Operation find_operation(Bytes code) {
  const auto [first, rest] = opcode_of(code);
  for (const Family& family : std::ranges::equal_range(families, first, {}, &Family::first))
    if (family.rest.find(static_cast<char>(rest)) != std::string_view::npos) return family.operation;
  return unlisted_operation(code);
}

}  // namespace perfsift::arch::s390x
