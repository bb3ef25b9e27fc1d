// What logging in needs of OpenSSL and ICU. A lack of memory or of entropy throws.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace winnow::crypto {

inline constexpr std::size_t kDigestBytes = 32;

std::string Sha256(std::string_view bytes);
std::string Hmac(std::string_view key, std::string_view bytes);
// PBKDF2 with HMAC-SHA-256.
std::string Stretch(std::string_view password, std::string_view salt, std::uint32_t iterations);
std::string RandomBytes(std::size_t count);

// In a time that depends only on the lengths.
bool AreEqual(std::string_view a, std::string_view b);
// `mask` is repeated, and is not empty.
std::string Xor(std::string_view bytes, std::string_view mask);

std::string ToBase64(std::string_view bytes);
std::optional<std::string> FromBase64(std::string_view text);

// By SASLprep, or as it is if that refuses it: PostgreSQL's clients do the same.
std::string Normalized(std::string_view password);

// An RSA key that lives only in memory. Any thread may use it.
class KeyPair {
 public:
  KeyPair();

  [[nodiscard]] const std::string& public_pem() const { return public_pem_; }
  // Of OAEP with SHA-1.
  [[nodiscard]] std::optional<std::string> Decrypt(std::string_view bytes) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
  std::string public_pem_;
};

}  // namespace winnow::crypto
