// Linking libarchive would bring libxml2 and ICU to the start of every command, which would then take twice
// as long. So it is loaded on first use.

#include "packfile/tar.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"
#include "base/shared_library.h"

namespace perfsift::packfile {
namespace {

constexpr size_t most_members = 1 << 20;
constexpr size_t longest_name = 8 << 10;

const SharedLibrary& libarchive() {
  static const SharedLibrary library("libarchive.so.13", "a pack");
  return library;
}

#define PERFSIFT_LIBARCHIVE(function) PERFSIFT_FUNCTION_IN(libarchive(), function)

// Feeds libarchive the frames that it does not skip.
struct TarInput {
  static la_ssize_t read(archive*, void* self, const void** buffer) {
    TarInput& input = *static_cast<TarInput*>(self);
    if (input.position >= input.frames.size()) return 0;
    try {
      input.frame.resize(input.frames.rest_of_frame(input.position));
      input.frames.read(input.position, input.frame);
    } catch (...) {
      input.failure = std::current_exception();
      return ARCHIVE_FATAL;
    }
    input.position += input.frame.size();
    *buffer = input.frame.data();
    return std::ssize(input.frame);
  }

  static la_int64_t skip(archive*, void* self, la_int64_t wanted) {
    TarInput& input = *static_cast<TarInput*>(self);
    const uint64_t size = std::min<uint64_t>(wanted, input.frames.size() - input.position);
    input.position += size;
    return static_cast<la_int64_t>(size);
  }

  const FrameReader& frames;
  uint64_t position = 0;
  std::vector<uint8_t> frame;
  std::exception_ptr failure;
};

bool is_plain_file(archive_entry* entry) {
  return PERFSIFT_LIBARCHIVE(archive_entry_filetype)(entry) == AE_IFREG &&
         PERFSIFT_LIBARCHIVE(archive_entry_hardlink)(entry) == nullptr &&
         PERFSIFT_LIBARCHIVE(archive_entry_sparse_count)(entry) == 0;
}

}  // namespace

void require_libarchive() { PERFSIFT_LIBARCHIVE(archive_version_number)(); }

Members list_members(const FrameReader& frames) {
  TarInput input{frames};
  const std::unique_ptr<archive, decltype(&archive_read_free)> tar(PERFSIFT_LIBARCHIVE(archive_read_new)(),
                                                                   PERFSIFT_LIBARCHIVE(archive_read_free));
  if (!tar) throw std::bad_alloc();
  PERFSIFT_LIBARCHIVE(archive_read_support_format_tar)(tar.get());
  int status = PERFSIFT_LIBARCHIVE(archive_read_open2)(tar.get(), &input, nullptr, TarInput::read,
                                                       TarInput::skip, nullptr);

  Members members;
  archive_entry* entry = nullptr;
  while (status == ARCHIVE_OK &&
         (status = PERFSIFT_LIBARCHIVE(archive_read_next_header)(tar.get(), &entry)) == ARCHIVE_OK) {
    const char* stored_name = PERFSIFT_LIBARCHIVE(archive_entry_pathname)(entry);
    const std::string_view name = stored_name != nullptr ? stored_name : "";
    if (name.size() > longest_name) fail("a file's name is longer than {} bytes", longest_name);
    if (!is_plain_file(entry)) fail("{} is not a plain file", name);
    const Member member{static_cast<uint64_t>(PERFSIFT_LIBARCHIVE(archive_filter_bytes)(tar.get(), 0)),
                        static_cast<uint64_t>(PERFSIFT_LIBARCHIVE(archive_entry_size)(entry))};
    if (member.offset > frames.size() || member.size > frames.size() - member.offset)
      fail("{} reaches past its end", name);
    if (!members.emplace(name, member).second) fail("it has {} twice", name);
    if (members.size() > most_members) fail("it has more than {} files", most_members);
  }
  if (input.failure) std::rethrow_exception(input.failure);
  if (status != ARCHIVE_EOF) fail("its tar archive cannot be read");
  return members;
}

TarWriter::TarWriter(FrameWriter& frames)
    : frames_(frames),
      archive_(PERFSIFT_LIBARCHIVE(archive_write_new)(), PERFSIFT_LIBARCHIVE(archive_write_free)) {
  if (!archive_) throw std::bad_alloc();
  const auto write = [](archive*, void* self, const void* bytes, size_t size) -> la_ssize_t {
    TarWriter& writer = *static_cast<TarWriter*>(self);
    try {
      writer.frames_.write({static_cast<const uint8_t*>(bytes), size});
    } catch (...) {
      writer.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    return static_cast<la_ssize_t>(size);
  };
  check(PERFSIFT_LIBARCHIVE(archive_write_set_format_pax_restricted)(archive_.get()) == ARCHIVE_OK &&
        PERFSIFT_LIBARCHIVE(archive_write_set_bytes_per_block)(archive_.get(), 0) == ARCHIVE_OK &&
        PERFSIFT_LIBARCHIVE(archive_write_open)(archive_.get(), this, nullptr, write, nullptr) == ARCHIVE_OK);
}

// Unless it is marked as failed, libarchive pads an unfinished member to its stated size when it is freed.
TarWriter::~TarWriter() { PERFSIFT_LIBARCHIVE(archive_write_fail)(archive_.get()); }

void TarWriter::add(const std::string& name, Bytes contents) { add(name, contents, nullptr); }
void TarWriter::add(const std::string& name, const MappedFile& file) { add(name, file.bytes(), &file); }

void TarWriter::add(const std::string& name, Bytes contents, const MappedFile* file) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(
      PERFSIFT_LIBARCHIVE(archive_entry_new)(), PERFSIFT_LIBARCHIVE(archive_entry_free));
  if (!entry) throw std::bad_alloc();
  PERFSIFT_LIBARCHIVE(archive_entry_set_pathname)(entry.get(), name.c_str());
  PERFSIFT_LIBARCHIVE(archive_entry_set_filetype)(entry.get(), AE_IFREG);
  PERFSIFT_LIBARCHIVE(archive_entry_set_perm)(entry.get(), 0600);
  PERFSIFT_LIBARCHIVE(archive_entry_set_size)(entry.get(), std::ssize(contents));
  check(PERFSIFT_LIBARCHIVE(archive_write_header)(archive_.get(), entry.get()) == ARCHIVE_OK);
  frames_.end_frame();
  while (!contents.empty()) {
    const Bytes part = contents.first(std::min(contents.size(), largest_frame));
    check(PERFSIFT_LIBARCHIVE(archive_write_data)(archive_.get(), part.data(), part.size()) ==
          std::ssize(part));
    if (file != nullptr) file->release(part);
    contents = contents.subspan(part.size());
  }
  frames_.end_frame();
}

void TarWriter::finish() { check(PERFSIFT_LIBARCHIVE(archive_write_close)(archive_.get()) == ARCHIVE_OK); }

void TarWriter::check(bool is_done) const {
  if (failure_) std::rethrow_exception(failure_);
  if (is_done) return;
  const char* cause = PERFSIFT_LIBARCHIVE(archive_error_string)(archive_.get());
  fail("cannot write a tar archive: {}", cause != nullptr ? cause : "libarchive gives no cause");
}

}  // namespace perfsift::packfile
