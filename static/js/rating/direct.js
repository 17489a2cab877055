/** Asks for the next transcript's page itself, and not a redirect to it. Any other address is left alone. */
export function direct(address) {
  return address.endsWith("/rate/next/") ? `${address}?direct` : address;
}
