signs: [order, orders, delivery, cart, checkout, seller, shipping, refund, shop, shopping]
features:
  search: searching and filtering for products
  cart and checkout: adding items to the cart and placing an order
  payments: paying by card or wallet, and failed or double charges
  delivery: late, missing or wrong deliveries, and order tracking
  returns and refunds: sending items back and getting money back
  discounts: coupons, promo codes and loyalty points
  product quality: items that are damaged, fake or not as described
