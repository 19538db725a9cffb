#pragma once

#include <string>

#include "base/bytes.h"
#include "base/function_ref.h"
#include "base/output.h"
#include "symbols/binary_set.h"

namespace perfsift::fuzz {

// Each fuzzer defines this. An Error is a refusal, and so no fault; any other exception is one.
void try_input(Bytes input);

// Runs `step`, and goes on if it refuses.
void attempt(FunctionRef<void()> step);
// Ends the process as a fault unless `holds`.
void expect(bool holds, const char* what);

// Writes a file into this process's own folder, and returns its path.
std::string store_file(const std::string& name, Bytes contents);
// With the jail as --symfs.
symbols::SearchOptions jailed_search();
// Stores `contents` and adds it to `binaries`.
const symbols::Binary& store_binary(symbols::BinarySet& binaries, Bytes contents);

// Lets `write` make an output, and expects no control code in it but newline and tab.
void expect_printable(FunctionRef<void(Output&)> write);

}  // namespace perfsift::fuzz
