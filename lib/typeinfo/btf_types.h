#pragma once

#include <deque>

#include "base/hash.h"
#include "symbols/btf.h"
#include "typeinfo/types.h"

namespace perfsift::typeinfo {

class BtfTypes final : public Types {
 public:
  // `btf` must outlive this.
  explicit BtfTypes(const symbols::Btf& btf) : btf_(btf) {}

  // The type with this id. For a function or a variable, it is the one that they have.
  const Type& at(uint32_t id) { return read(id, 0); }
  // `unsigned long[]`, for a variable that BTF leaves out.
  const Type& array_of_words();

  const Type* find(TypeId id) override;
  std::vector<const Type*> parameters(const Type& function) override;

 private:
  struct BtfType : Type {
    const btf_type* entry = nullptr;
    bool is_named_by_typedef = false;
  };

  static const BtfType& own(const Type& type) { return static_cast<const BtfType&>(type); }

  const Type& read(uint32_t id, unsigned depth);
  void describe(BtfType& type, unsigned depth);

  const Type& read_target(const Type& type) override;
  std::vector<Member> read_members(const Type& record) override;
  const Type* find_definition(const Type& declared) override;
  std::string_view keyword_of(const Type& type) override;
  std::string scoped_name(const Type& type) override;

  const symbols::Btf& btf_;
  const BtfType void_;
  BtfType words_;
  std::deque<BtfType> types_;
  HashMap<uint32_t, const Type*> by_id_;
};

}  // namespace perfsift::typeinfo
