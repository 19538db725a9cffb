#include <netinet/in.h>
#include <sys/socket.h>

#include <map>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "fixture.h"

namespace perfsift::symbols {
namespace {

// Serves files over HTTP on the loopback interface, once started. Until then it lets clients wait.
class LoopbackServer {
 public:
  LoopbackServer() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_.get(), generic, size) != 0 || listen(socket_.get(), 8) != 0 ||
        getsockname(socket_.get(), generic, &size) != 0)
      fail_with_errno("loopback server");
    url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  }
  ~LoopbackServer() { shutdown(socket_.get(), SHUT_RDWR); }

  const std::string& url() const { return url_; }
  int requests() const { return requests_; }

  void start(std::map<std::string, std::string, std::less<>> files) {
    files_ = std::move(files);
    thread_ = std::jthread([this] {
      for (int client = 0; (client = accept(socket_.get(), nullptr, nullptr)) >= 0;)
        answer({client, "client"});
    });
  }

 private:
  void answer(const FileDescriptor& client) {
    std::string request;
    std::array<uint8_t, 1024> buffer;
    while (!request.ends_with("\r\n\r\n")) {
      const size_t size = client.read_some(buffer);
      if (size == 0) return;
      request += as_text(Bytes(buffer).first(size));
    }
    ++requests_;
    const auto file = files_.find(split(request, ' ')[1]);
    const std::string body = file == files_.end() ? "" : file->second;
    const std::string response =
        fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}",
                    file == files_.end() ? "404 Not Found" : "200 OK", body.size(), body);
    send(client.get(), response.data(), response.size(), MSG_NOSIGNAL);
  }

  FileDescriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
  std::string url_;
  std::map<std::string, std::string, std::less<>> files_;
  std::atomic<int> requests_ = 0;
  std::jthread thread_;
};

class Downloads : public SymbolsFixture {
 public:
  Downloads() {
    setenv("DEBUGINFOD_URLS", server.url().c_str(), 1);
    setenv("DEBUGINFOD_CACHE_PATH", path("downloads").c_str(), 1);
    setenv("DEBUGINFOD_TIMEOUT", "20", 1);
    setenv("no_proxy", "127.0.0.1", 1);
    run("cc -O1 -g $PROGRAMS/spin.c -o full && objcopy --only-keep-debug full debug && strip full -o spin");
    recorded = identity_of("spin");
    hot = address_in("full", "hot");
    options.on_download = [this](const DownloadProgress& progress) {
      if (progress.finished) finished.emplace_back(progress.name);
    };
  }
  ~Downloads() override { unsetenv("DEBUGINFOD_URLS"); }

  std::string url_path(const std::string& artifact) const {
    return "/buildid/" + recorded.build_id.hex() + "/" + artifact;
  }

  LoopbackServer server;
  BinaryIdentity recorded;
  ElfAddress hot;
  std::vector<std::string> finished;
};

TEST_F(Downloads, FetchesAMissingProgramAndItsDebugFile) {
  server.start({{url_path("executable"), read("spin")}, {url_path("debuginfo"), read("debug")}});
  run("rm spin");
  const Binary& binary = open(recorded);
  EXPECT_EQ(name_at(binary, hot), "hot");
  EXPECT_TRUE(binary.debug_info());
  EXPECT_EQ(server.requests(), 2);
  EXPECT_THAT(finished, testing::ElementsAre("spin", "spin"));
}

TEST_F(Downloads, AsksOnlyWhenEnabledAndNeeded) {
  server.start({{url_path("debuginfo"), read("debug")}});
  run("strip -g full -o named");
  const Binary& named = open_file("named");
  EXPECT_EQ(name_at(named, hot), "hot");
  EXPECT_TRUE(open_file("full").debug_info());
  EXPECT_EQ(server.requests(), 0);
  EXPECT_TRUE(named.debug_info());

  setenv("DEBUGINFOD_URLS", "", 1);
  EXPECT_FALSE(open(recorded).debug_info());
  EXPECT_EQ(server.requests(), 1);
}

TEST_F(Downloads, ChecksWhatTheServerSends) {
  run("cc -O1 -g -Dhot=other $PROGRAMS/spin.c -o other");
  server.start({{url_path("debuginfo"), read("other")}});
  EXPECT_THAT(name_at(open(recorded), hot), testing::StartsWith("0x"));
  EXPECT_EQ(server.requests(), 1);
}

TEST_F(Downloads, WaitsOnlyOnceForASilentServer) {
  setenv("DEBUGINFOD_TIMEOUT", "1", 1);
  BinarySet set(options, host);
  EXPECT_THAT(name_at(set[set.intern(recorded)], hot), testing::StartsWith("0x"));
  EXPECT_FALSE(set[set.intern({.path = "/absent", .build_id = made_up_build_id()})].image());
  EXPECT_THAT(finished, testing::ElementsAre("spin"));
}

}  // namespace
}  // namespace perfsift::symbols
