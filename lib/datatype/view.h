#pragma once

#include <array>

#include "datatype/access.h"

namespace perfsift::datatype {

using typeinfo::Type;

// Both wrap, as machines do.
constexpr int64_t wrapping_sum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}
constexpr int64_t gap(int64_t from, int64_t to) {
  return static_cast<int64_t>(static_cast<uint64_t>(to) - static_cast<uint64_t>(from));
}

// A variable or a member that points at scalars, which have no better name.
struct Referrer {
  const Type* record = nullptr;  // with the member at `offset`; null for a variable
  uint64_t offset = 0;
  std::string_view variable;
  uint32_t indirections = 1;

  bool operator==(const Referrer&) const = default;
};
enum class ReferrerId : uint16_t { None };

// A points-to fact: an address lies `offset` bytes into an object of `type`, plus an unknown multiple of
// `stride`.
struct View {
  enum class Kind : uint8_t {
    Plain,
    TwoFields,  // the multiple is 0 or 1: the code picked one of two addresses
    Bucket,     // of a hash table that keeps its buckets before the address and other data after it
    // The address came from a union, and this is only one of the types that it may point at.
    UnionMember,
    UnionMemberBesideVoid,
  };

  const Type* type = nullptr;
  int64_t offset = 0;
  uint32_t stride = 0;
  bool is_single = false;  // nothing says that more objects of the type lie beside it
  Kind kind = Kind::Plain;
  ReferrerId referrer = ReferrerId::None;

  bool is_certain() const { return kind < Kind::UnionMember; }
  View shifted(int64_t by) const {
    View moved = *this;
    moved.offset = wrapping_sum(offset, by);
    return moved;
  }
  bool operator==(const View&) const = default;
};

constexpr size_t most_views = 4;

// What a word in memory points at. Its views are all certain, or else all members of a union.
struct Pointee {
  Verdict why_not = Verdict::FromNumber;
  uint8_t count = 0;
  std::array<View, most_views> all_views;

  std::span<const View> views() const { return std::span(all_views).first(count); }
  void add(View view) {
    if (count < most_views) all_views[count++] = view;
  }
};

// The field that an access lands on, or why there is none.
struct FieldRef {
  // How much the access says for the type, weakest first.
  enum class Fit : uint8_t {
    None,
    Vector,  // the type is that of a vector register
    Bytes,   // several elements of a buffer of bytes
    Scalar,
    Partial,  // a part of a record's field, or several fields
    Exact,    // one field, with its size and kind
  };

  Verdict verdict = Verdict::NoVariable;
  Fit fit = Fit::None;
  bool is_indexed = false;
  bool is_span = false;       // see Access
  bool is_contested = false;  // an unrelated type fits as well
  ReferrerId referrer = ReferrerId::None;
  uint32_t to_alternative = 0;  // the distance to a second field that it may land on instead
  const Type* type = nullptr;
  uint64_t offset = 0;
  std::string_view variable;  // set for a global, and for a member that its class does not declare

  explicit operator bool() const { return verdict == Verdict::Typed; }
};

}  // namespace perfsift::datatype
