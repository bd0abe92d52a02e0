# Copy this to quota-canary.yaml, or write your own with "npx quota-canary init".
# Every key is described in docs/config.md. Keys and tokens go in .env, never here.
slack:
  channel: C0123456789
  mention: S0123456789 # for faults that waiting will not mend
timezone: Europe/Berlin

# Google shows your limits at https://aistudio.google.com/rate-limit
x-paid: &paid
  rpd: 10,000
  rpm: 1,000
  tpm: 2M

projects:
  checkout: # its key is GEMINI_API_KEY_CHECKOUT
    notify: page
    models:
      gemini-3.8-flash:
        <<: *paid
        inputTokens: 8000
        fallback: gemini-3.5-flash-lite
      gemini-3.5-flash-lite: *paid
  search:
    cloudProject: shop-search-123456 # usage and limits are read from Google; see docs/usage.md
    models:
      gemini-3.8-flash: {}
  prototype:
    models:
      gemini-3.8-flash:
        rpd: 20
        rpm: 5
