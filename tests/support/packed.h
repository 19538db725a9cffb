#pragma once

#include <string>

#include "base/bytes.h"

namespace perfsift::test {

template <class... Numbers>
std::string packed(std::endian order, Numbers... numbers) {
  std::string bytes;
  const auto add = [&](auto number) {
    bytes.resize(bytes.size() + sizeof number);
    store(reinterpret_cast<uint8_t*>(&bytes[bytes.size() - sizeof number]), number, order);
  };
  (add(numbers), ...);
  return bytes;
}

template <class... Numbers>
std::string little_endian(Numbers... numbers) {
  return packed(std::endian::little, numbers...);
}

}  // namespace perfsift::test
