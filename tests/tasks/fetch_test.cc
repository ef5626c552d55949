#include "tasks/data/sets/public_sets.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "tasks/data/cache/cache.h"
#include "tasks/data/sets/download.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

constexpr std::string_view kBody = "the pinned content";

std::string Reply(int status, std::string_view body, std::string_view headers = "") {
  return absl::StrCat("HTTP/1.1 ", status, " X\r\nConnection: close\r\n", headers,
                      "Content-Length: ", body.size(), "\r\n\r\n", body);
}

// Gives its replies in turn, and the last ever after. For an empty one it stays silent.
class LoopbackServer {
 public:
  explicit LoopbackServer(std::vector<std::string> replies) : replies_(std::move(replies)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    CHECK_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), 0);
    CHECK_EQ(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size), 0);
    CHECK_EQ(listen(listener_, 4), 0);
    url_ = absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port));
    setenv("no_proxy", "127.0.0.1", 1);
    thread_ = std::thread([this] { Serve(); });
  }
  ~LoopbackServer() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  const std::string& url() const { return url_; }
  size_t requests() const { return requests_; }

 private:
  void Serve() {
    for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client)) {
      std::array<char, 4096> request;
      if (recv(client, request.data(), request.size(), 0) <= 0) continue;
      const std::string& reply = replies_[std::min(requests_++, replies_.size() - 1)];
      send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
      if (reply.empty()) recv(client, request.data(), request.size(), 0);  // until it hangs up
    }
  }

  std::vector<std::string> replies_;
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string url_;
  std::atomic<size_t> requests_ = 0;
  std::thread thread_;
};

// The body, or the error's message.
std::string Downloaded(const LoopbackServer& server, int attempts = 3) {
  const auto body = Download(server.url() + "/file", std::ssize(kBody), Sha256(kBody),
                             {attempts, absl::ZeroDuration(), absl::Seconds(1)});
  return body.ok() ? *body : std::string(body.status().message());
}

TEST(DownloadTest, OutlastsPassingFaultsAndFollowsRedirects) {
  const std::string good = Reply(200, kBody);
  const LoopbackServer server({Reply(503, "busy"), good.substr(0, good.size() - 4),
                               Reply(302, "", "Location: /moved\r\n"), good});
  EXPECT_EQ(Downloaded(server), kBody);
  EXPECT_EQ(server.requests(), 4);
}

TEST(DownloadTest, GivesUpWithTheCause) {
  const LoopbackServer missing({Reply(404, "no")});
  EXPECT_SAYS(Downloaded(missing), "answered 404");
  EXPECT_EQ(missing.requests(), 1);
  const LoopbackServer broken({Reply(500, "no")});
  EXPECT_SAYS(Downloaded(broken), "answered 500");
  EXPECT_EQ(broken.requests(), 3);
  EXPECT_SAYS(Downloaded(LoopbackServer({Reply(200, "short")})), "fewer than the 18");
  EXPECT_SAYS(Downloaded(LoopbackServer({Reply(200, std::string(99999, 'x'))})),
              "more than the 18");
  EXPECT_SAYS(Downloaded(LoopbackServer({Reply(200, "the forged content")})), "SHA-256");
  EXPECT_SAYS(Downloaded(LoopbackServer({Reply(302, "", "Location: /\r\n")})), "redirects");
  EXPECT_SAYS(Downloaded(LoopbackServer({""}), 1), "Timeout");
}

// Each test points the mirror at a server or folder of its own before it fetches.
class FetchTest : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::remove_all(DataCacheFolder() + "/toy"); }
  void TearDown() override { UseMirror(outer_mirror_); }
  static void UseMirror(const std::string& mirror) {
    setenv("ABLATE_DATA_MIRROR", mirror.c_str(), 1);
  }
  absl::StatusOr<std::string> Fetch() const { return FetchPublicFile(set_, set_.files[0]); }

  const std::string outer_mirror_{absl::NullSafeStringView(std::getenv("ABLATE_DATA_MIRROR"))};
  const std::string digest_ = Sha256(kBody);
  const PublicSet set_ = {.name = "toy",
                          .folder = "toy",
                          .files = {{kTrainPart, "up/a.txt", std::ssize(kBody), digest_}}};
};

TEST_F(FetchTest, AsksOnceAndAgainOnlyIfTheCacheIsDamaged) {
  const LoopbackServer server({Reply(200, kBody)});
  UseMirror(server.url() + "/");
  EXPECT_EQ(Fetch().value_or(""), kBody);
  EXPECT_EQ(Fetch().value_or(""), kBody);
  EXPECT_EQ(server.requests(), 1);
  WriteScratch("cache/toy/a.txt", "the pinned");
  EXPECT_FALSE(IsCached(set_, set_.files[0]));
  EXPECT_EQ(Fetch().value_or(""), kBody);
  EXPECT_TRUE(IsCached(set_, set_.files[0]));
}

TEST_F(FetchTest, AFailureLeavesNothingAndSaysHowToSupplyTheFile) {
  const std::string good = Reply(200, kBody);
  const LoopbackServer server({good.substr(0, good.size() - 4), Reply(404, "")});
  UseMirror(server.url());
  EXPECT_SAYS(Fetch().status().message(),
              "ABLATE_DATA_MIRROR to a folder or URL that holds toy/a.txt");
  EXPECT_FALSE(std::filesystem::exists(DataCacheFolder() + "/toy"));
}

TEST_F(FetchTest, VerifiesAFolderMirrorToo) {
  const std::filesystem::path file = WriteScratch("mirror/toy/a.txt", "the forged content");
  UseMirror(file.parent_path().parent_path());
  EXPECT_SAYS(Fetch().status().message(), "SHA-256");
  WriteScratch("mirror/toy/a.txt", kBody);
  EXPECT_EQ(Fetch().value_or(""), kBody);
}

}  // namespace
}  // namespace ablate
