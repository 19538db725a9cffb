#include "made_recording.h"

#include "tracing_data.h"

namespace perfsift::test {
namespace {

using perfdata::RecordType;

std::string padded(std::string_view text) { return std::string(text).append(8 - text.size() % 8, '\0'); }

}  // namespace

MadeRecording::MadeRecording(std::string_view event) : bytes_("PERFILE2" + little_endian(16UL)) {
  add_event(event);
}

uint64_t MadeRecording::add_event(std::string_view name) {
  namespace field = perfdata::field;
  constexpr uint64_t fields = field::identifier | field::ip | field::tid | field::time | field::callchain;
  constexpr uint64_t stamps_all_records = 1 << 18;
  constexpr uint64_t update_of_name = 2;
  const uint64_t event = ++events_;
  add_record(RecordType::Attr,
             little_endian(0U, 64U, 0UL, 1000UL, fields, 0UL, stamps_all_records, 0UL, 0UL, event));
  add_record(RecordType::EventUpdate, little_endian(update_of_name, event) + padded(name));
  return event;
}

void MadeRecording::add_feature(uint64_t feature, std::string_view contents) {
  add_record(RecordType::Feature, little_endian(feature) + padded(contents));
}

void MadeRecording::add_record(RecordType type, std::string_view body, uint16_t misc) {
  bytes_ += little_endian(static_cast<uint32_t>(type), misc, static_cast<uint16_t>(body.size() + 8));
  bytes_ += body;
}

void MadeRecording::add_stamped(RecordType type, int32_t pid, const std::string& body) {
  add_record(type, body + little_endian(pid, pid, time_++, 1UL));
}

void MadeRecording::name(int32_t pid, std::string_view comm) {
  add_stamped(RecordType::Comm, pid, little_endian(pid, pid) + padded(comm));
}

void MadeRecording::map(int32_t pid, std::string_view path, uint64_t start, uint64_t size) {
  add_stamped(RecordType::Mmap, pid, little_endian(pid, pid, start, size, 0UL) + padded(path));
}

void MadeRecording::fork(int32_t parent, int32_t child) {
  add_stamped(RecordType::Fork, parent, little_endian(child, parent, child, parent, time_));
}

void MadeRecording::lose(uint64_t samples) { add_stamped(RecordType::Lost, 1, little_endian(1UL, samples)); }

void MadeRecording::sample(int32_t pid, uint64_t ip, std::span<const uint64_t> callers, uint64_t event) {
  std::string body =
      little_endian(event, ip, pid, pid, time_++, callers.size() + 2, perfdata::marker::user, ip);
  for (const uint64_t caller : callers) body += little_endian(caller);
  add_record(RecordType::Sample, body);
}

}  // namespace perfsift::test
