#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace winnow {

// What is kept of a password: SCRAM-SHA-256's salt and keys (RFC 7677). It can tell the password
// when it sees it, but cannot stand in for it.
struct Verifier {
  static constexpr std::uint32_t kIterations = 4096;
  static constexpr std::size_t kSaltBytes = 16;

  static Verifier Of(std::string_view password);
  static Verifier Of(std::string_view password, std::string salt, std::uint32_t iterations);
  // In PostgreSQL's form: SCRAM-SHA-256$iterations:salt$stored key:server key, in base 64.
  static std::optional<Verifier> Parse(std::string_view text);
  [[nodiscard]] std::string ToText() const;

  // It takes a few milliseconds, by design.
  [[nodiscard]] bool Accepts(std::string_view password) const;

  std::uint32_t iterations = kIterations;
  std::string salt;
  std::string stored_key;
  std::string server_key;
};

}  // namespace winnow
