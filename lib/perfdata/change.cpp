#include "perfdata/change.h"

namespace perfsift::perfdata {
namespace {

int32_t read_pid(ByteReader& reader) { return reader.read<int32_t>(); }
std::string read_name(ByteReader& reader) { return std::string(before_nul(reader.rest())); }

Mmap read_mmap(const Record& record, ByteReader& reader) {
  Mmap map{read_pid(reader), read_pid(reader), RuntimeAddress(reader.u64()), reader.u64(),
           FileOffset(reader.u64())};
  map.executable = (record.misc & misc::mmap_data) == 0;
  if (record.type == RecordType::Mmap2) {
    if ((record.misc & misc::mmap_build_id) != 0) {
      const size_t size = reader.bytes(4)[0];
      map.build_id = BuildId(reader.bytes(20).first(std::min<size_t>(size, 20)));
    } else {
      map.device_major = reader.u32();
      map.device_minor = reader.u32();
      map.inode = reader.u64();
      map.inode_generation = reader.u64();
    }
    const uint32_t protection = reader.u32();
    map.readable = (protection & 1) != 0;
    map.writable = (protection & 2) != 0;
    map.executable = (protection & 4) != 0;
    const uint32_t flags = reader.u32();
    map.shared = (flags & 1) != 0;
    map.has_huge_pages = (flags & 0x40000) != 0;
  }
  map.path = read_name(reader);
  return map;
}

KernelSymbol read_kernel_symbol(ByteReader& reader) {
  KernelSymbol symbol{RuntimeAddress(reader.u64()), reader.u32()};
  reader.skip(2);
  symbol.removed = (reader.u16() & 1) != 0;
  symbol.name = read_name(reader);
  return symbol;
}

}  // namespace

std::pair<int32_t, int32_t> task_of(const Change& change) {
  if (const auto* map = std::get_if<Mmap>(&change.what)) return {map->pid, map->tid};
  if (const auto* comm = std::get_if<Comm>(&change.what)) return {comm->pid, comm->tid};
  if (const auto* edge = std::get_if<TaskEdge>(&change.what)) return {edge->pid, edge->tid};
  return {change.stamp.pid, change.stamp.tid};
}

bool is_synthesized(const Change& fork, const Event& event) {
  return (fork.stamp.misc & misc::fork_synthesized) != 0 ||
         (fork.stamp.time == 0 && event.stamps_all_records() && event.has(field::time));
}

std::string protection_of(const Mmap& map) {
  return {map.readable ? 'r' : '-', map.writable ? 'w' : '-', map.executable ? 'x' : '-',
          map.shared ? 's' : 'p'};
}

Stamp take_stamp(Record& record, const Event& event, std::endian order) {
  Stamp stamp{.misc = record.misc};
  if (!event.stamps_all_records()) return stamp;
  ByteReader reader(record.body, order, "a record");
  record.body = reader.bytes(record.body.size() - stamp_size(event));
  if (event.has(field::tid)) {
    stamp.pid = read_pid(reader);
    stamp.tid = read_pid(reader);
  }
  if (event.has(field::time)) stamp.time = reader.u64();
  if (event.has(field::id)) reader.skip(8);
  if (event.has(field::stream_id)) reader.skip(8);
  if (event.has(field::cpu)) stamp.cpu = reader.read<int32_t>();
  return stamp;
}

std::optional<Change> decode_change(const Record& record, std::endian order) {
  ByteReader reader(record.body, order, "a record");
  const auto change = [&](auto what) { return Change{.type = record.type, .what = std::move(what)}; };
  switch (record.type) {
    case RecordType::Mmap:
    case RecordType::Mmap2: return change(read_mmap(record, reader));
    case RecordType::Comm: return change(Comm{read_pid(reader), read_pid(reader), read_name(reader)});
    case RecordType::Fork:
    case RecordType::Exit:
      return change(TaskEdge{read_pid(reader), read_pid(reader), read_pid(reader), read_pid(reader)});
    case RecordType::Ksymbol: return change(read_kernel_symbol(reader));
    case RecordType::Cgroup: return change(Cgroup{reader.u64(), read_name(reader)});
    case RecordType::Switch: return change(ContextSwitch{});
    case RecordType::SwitchCpuWide: return change(ContextSwitch{read_pid(reader), read_pid(reader)});
    case RecordType::Lost: reader.skip(8); return change(Loss{reader.u64()});
    case RecordType::LostSamples: return change(Loss{reader.u64()});
    default: return std::nullopt;
  }
}

}  // namespace perfsift::perfdata
