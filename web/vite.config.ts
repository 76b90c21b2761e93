import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../api/static",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    // Only a test helper of @rjsf/core imports it, and that is left out of the bundle.
    rolldownOptions: { external: ["@rjsf/validator-ajv8"] },
  },
  // The short form would rewrite Host, and the server would then take our Origin for another site.
  server: { proxy: { "/api": { target: "http://127.0.0.1:3000" } } },
});
