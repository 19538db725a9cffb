#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/lazy.h"

struct btf;
struct btf_type;  // NOLINT(readability-identifier-naming): the kernel names it

namespace perfsift::symbols {

// The compact type information that a kernel keeps for BPF programs: its types, the prototypes of its
// functions, and its per-CPU variables. A module's is split: it continues the ids and strings of the
// kernel's. Safe to share between threads.
class Btf {
 public:
  struct Variable {
    uint32_t id;
    uint64_t offset;
    uint64_t size;
  };

  // Null if it is damaged, or does not continue `base`.
  static std::unique_ptr<Btf> open(Bytes bytes, std::shared_ptr<const Btf> base = nullptr);
  ~Btf();

  // Null for void, and for an id that there is none of.
  const btf_type* type(uint32_t id) const;
  std::string_view text(uint32_t offset) const;

  // The id of the one entry of this kind (BTF_KIND_*) and name, or else 0. A module's hide the kernel's. It
  // knows functions, variables, structs, unions and integers.
  uint32_t find(uint32_t kind, std::string_view name) const;
  // The one that holds this offset of the per-CPU section.
  std::optional<Variable> per_cpu_variable_at(uint64_t offset) const;

 private:
  struct Index {
    HashMap<std::pair<uint32_t, std::string_view>, uint32_t> ids;
    std::vector<Variable> per_cpu;  // by offset
  };

  Btf(btf* handle, std::shared_ptr<const Btf> base);
  bool has_whole_names() const;
  const Index& index() const;

  btf* handle_;
  std::shared_ptr<const Btf> base_;
  uint32_t first_id_;
  Lazy<Index> index_;
};

// The largest BTF in a kernel's memory, which also holds that of built-in BPF programs. Empty if there is
// none.
Bytes find_btf(Bytes memory, std::endian order);

}  // namespace perfsift::symbols
