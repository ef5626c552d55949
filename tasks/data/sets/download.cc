#include "tasks/data/sets/download.h"

#include <curl/curl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <memory>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/sha256.h"

namespace ablate {
namespace {

using CurlNumber = long;  // NOLINT(google-runtime-int): libcurl's variadic calls take this type.

struct Transfer {
  int64_t expected_bytes = 0;
  bool shows_progress = false;
  std::string body;
  bool too_long = false;
};

size_t Receive(char* data, size_t /*always 1*/, size_t count, Transfer* transfer) {
  transfer->body.append(data, count);
  transfer->too_long = std::ssize(transfer->body) > transfer->expected_bytes;
  if (transfer->too_long) return CURL_WRITEFUNC_ERROR;
  if (transfer->shows_progress) {
    std::cerr << "\r  " << transfer->body.size() / 1000 << " of " << transfer->expected_bytes / 1000
              << " kB" << std::flush;
  }
  return count;
}

// libcurl's own default lies in the toolchain, which an installed copy of the program lacks.
const char* SystemCertificates() {
  const std::array<const char*, 5> paths = {
      std::getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt",
      "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
  for (const char* path : paths) {
    if (path != nullptr && access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

void Configure(CURL* curl, const std::string& url, absl::Duration silence, Transfer& transfer) {
  const CurlNumber seconds = absl::ToInt64Seconds(silence);
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 100L);  // bytes a second
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, seconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  if (const char* path = SystemCertificates()) curl_easy_setopt(curl, CURLOPT_CAINFO, path);
}

// Unavailable if another attempt could succeed.
absl::Status Verdict(CURLcode result, CurlNumber status, const Transfer& transfer,
                     std::string_view sha256) {
  if (result == CURLE_HTTP_RETURNED_ERROR) {
    const std::string cause = absl::StrCat("the server answered ", status);
    const bool may_pass = status >= 500 || status == 408 || status == 429;
    return may_pass ? absl::UnavailableError(cause) : absl::NotFoundError(cause);
  }
  if (result != CURLE_OK && !transfer.too_long) {
    return absl::UnavailableError(curl_easy_strerror(result));
  }
  if (std::ssize(transfer.body) != transfer.expected_bytes) {
    return absl::UnavailableError(absl::StrCat(transfer.too_long ? "more" : "fewer", " than the ",
                                               transfer.expected_bytes, " expected bytes came"));
  }
  if (Sha256(transfer.body) == sha256) return absl::OkStatus();
  return absl::UnavailableError("what came does not have the pinned SHA-256");
}

}  // namespace

absl::StatusOr<std::string> Download(const std::string& url, int64_t bytes, std::string_view sha256,
                                     const DownloadPatience& patience) {
  for (int attempt = 1;; ++attempt) {
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    CHECK(curl != nullptr) << "libcurl does not start";
    Transfer transfer{.expected_bytes = bytes, .shows_progress = isatty(STDERR_FILENO) == 1};
    Configure(curl.get(), url, patience.silence, transfer);
    const CURLcode result = curl_easy_perform(curl.get());
    if (transfer.shows_progress) std::cerr << "\r\033[K";
    CurlNumber status = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);

    absl::Status verdict = Verdict(result, status, transfer, sha256);
    if (verdict.ok()) return std::move(transfer.body);
    if (!absl::IsUnavailable(verdict) || attempt >= patience.attempts) return verdict;
    std::cerr << "  " << verdict.message() << "; trying again\n";
    absl::SleepFor(patience.first_pause * (1 << (attempt - 1)));
  }
}

}  // namespace ablate
