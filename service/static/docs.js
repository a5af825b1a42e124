// Without `validatorUrl: null`, Swagger UI sends the description's address to an outside validator.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", validatorUrl: null });
