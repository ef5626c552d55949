#include "base/sha256.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <cerrno>
#include <fstream>
#include <memory>

#include "absl/strings/escaping.h"

namespace ablate {

std::string Sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

absl::StatusOr<std::string> Sha256OfFile(const std::string& path) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), EVP_sha256());
  std::ifstream file(path, std::ios::binary);
  for (std::string block(1 << 16, '\0'); file;) {
    file.read(block.data(), std::ssize(block));
    EVP_DigestUpdate(hash.get(), block.data(), file.gcount());
  }
  if (!file.eof()) return absl::ErrnoToStatus(errno, "cannot read " + path);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(hash.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

}  // namespace ablate
