-- The benchmark workloads in LÖVE. usage: love . WORKLOAD N
local W, H, DT = 1280, 720, 1 / 60
local g, now, random = love.graphics, love.timer.getTime, math.random

local function median(t) table.sort(t) return t[math.ceil(#t / 2)] end
local function mean(t) local s = 0 for _, v in ipairs(t) do s = s + v end return s / #t end

local function measure(update, draw, warm, frames, average)
  local canvas, cpu, whole = g.newCanvas(W, H), {}, {}
  for _ = 1, warm do update() end
  for f = 1, frames do
    local start = now()
    update()
    cpu[f] = now() - start
    if draw then
      draw(canvas)
      canvas:newImageData(1, 1, 0, 0, 1, 1) -- waits for the frame
    end
    whole[f] = now() - start
  end
  print(('{"cpu_ms": %f, "frame_ms": %f}'):format(average(cpu) * 1e3, average(whole) * 1e3))
end

local function new_batch(n)
  local pixels = love.image.newImageData(8, 8)
  pixels:mapPixel(function() return 1, .5, .25, .75 end)
  return g.newSpriteBatch(g.newImage(pixels), n, "stream")
end

local function drawing(batch)
  return function(canvas) canvas:renderTo(function() g.clear() g.draw(batch) end) end
end

local workloads = {}

function workloads.sprites(n)
  local batch, all = new_batch(n), {}
  for i = 1, n do
    all[i] = { x = random() * W, y = random() * H, vx = random() * 400 - 200, vy = random() * 400 - 200 }
  end
  measure(function()
    batch:clear()
    for i = 1, n do
      local s = all[i]
      s.x, s.y = s.x + s.vx * DT, s.y + s.vy * DT
      if s.x < 0 or s.x > W then s.vx = -s.vx end
      if s.y < 0 or s.y > H then s.vy = -s.vy end
      batch:add(s.x, s.y)
    end
  end, drawing(batch), 5, 12, median)
end

function workloads.bullets(n)
  local batch, all, live = new_batch(n * 125), {}, 0
  measure(function()
    for _ = 1, n do
      local a = random() * 2 * math.pi
      live = live + 1
      all[live] = { x = W / 2, y = H / 2, vx = 150 * math.cos(a), vy = 150 * math.sin(a), life = 2 }
    end
    batch:clear()
    for i = live, 1, -1 do
      local s = all[i]
      s.x, s.y, s.life = s.x + s.vx * DT, s.y + s.vy * DT, s.life - DT
      if s.life > 0 then batch:add(s.x, s.y) else all[i] = all[live]; all[live] = nil; live = live - 1 end
    end
  end, drawing(batch), 125, 20, median)
end

function workloads.pile(n)
  local p = love.physics
  local world = p.newWorld(0, 900, false)
  local ground = p.newBody(world, 0, 0)
  for _, e in ipairs { { 0, H - 10, W, H - 10 }, { 10, H, 10, -3000 }, { W - 10, H, W - 10, -3000 } } do
    p.newFixture(ground, p.newEdgeShape(unpack(e))):setFriction(.25)
  end
  for i = 0, n - 1 do
    local body = p.newBody(world, 30 + i % 100 * 12 + random(), H - 20 - math.floor(i / 100) * 12, "dynamic")
    p.newFixture(body, p.newCircleShape(5), 1):setFriction(.25)
  end
  measure(function() world:update(DT) end, nil, 0, 240, mean)
end

-- Solid circles that all walk towards one point, timed once they are packed.
function workloads.horde(n, walls, boxes)
  local p, all = love.physics, {}
  local world = p.newWorld(0, 0, false)
  for i = 0, (walls or 0) - 1 do
    local wall = p.newRectangleShape(140 + i % 6 * 200, 60 + math.floor(i / 6) * 200, 90, 12, math.rad(i * 50))
    p.newFixture(p.newBody(world, 0, 0), wall):setFriction(0)
  end
  for i = 1, n do
    local a, r = math.rad(i * 137.5), 30 + math.sqrt(i) * 10
    all[i] = p.newBody(world, 640 + r * math.cos(a), 360 + r * math.sin(a), "dynamic")
    all[i]:setFixedRotation(true)
    p.newFixture(all[i], boxes and p.newRectangleShape(12, 12) or p.newCircleShape(7), 1):setFriction(0)
  end
  measure(function()
    for i = 1, n do
      local x, y = all[i]:getPosition()
      local d = math.max(1, math.sqrt((640 - x) ^ 2 + (360 - y) ^ 2))
      all[i]:setLinearVelocity((640 - x) / d * 45, (360 - y) / d * 45)
    end
    world:update(DT)
  end, nil, 240, 120, mean)
end

function workloads.horde_walls(n) workloads.horde(n, 24) end
function workloads.horde_boxes(n) workloads.horde(n, 24, true) end

-- The usual technique: a half-size light map, with stencilled shadow quads for each light.
function workloads.lights(n)
  local map, frame, edges, lights = g.newCanvas(W / 2, H / 2, { format = "rgba16f" }), 0, {}, {}
  for i = 0, 199 do
    local x, y = 32 + i % 20 * 64, 36 + math.floor(i / 20) * 72
    local c = { { x - 8, y - 8 }, { x + 8, y - 8 }, { x + 8, y + 8 }, { x - 8, y + 8 } }
    for k = 1, 4 do edges[#edges + 1] = { c[k][1], c[k][2], c[k % 4 + 1][1], c[k % 4 + 1][2] } end
  end
  local pixels = love.image.newImageData(100, 100)
  pixels:mapPixel(function(x, y)
    local v = 0.5 * math.max(0, 1 - math.sqrt((x - 50) ^ 2 + (y - 50) ^ 2) / 50)
    return v, v, v, 1
  end)
  local glow = g.newImage(pixels)
  local function shadows(x, y)
    for _, e in ipairs(edges) do
      local ax, ay, bx, by = e[1] - x, e[2] - y, e[3] - x, e[4] - y
      if math.abs(ax) < 216 and math.abs(ay) < 216 and ax * by - ay * bx > 0 then
        g.polygon("fill", e[1], e[2], e[3], e[4], x + bx * 50, y + by * 50, x + ax * 50, y + ay * 50)
      end
    end
  end
  measure(function()
    frame = frame + 1
    for i = 0, n - 1 do
      lights[i + 1] = { 640 + 560 * math.sin(frame * DT + i * 1.7), 360 + 300 * math.cos(frame * DT + i * 2.3) }
    end
  end, function(canvas)
    g.push("all")
    g.setCanvas { map, stencil = true }
    g.clear(.1, .1, .1, 1)
    g.scale(.5)
    g.setBlendMode("add")
    for _, l in ipairs(lights) do
      g.setScissor(l[1] / 2 - 100, l[2] / 2 - 100, 200, 200)
      g.stencil(function() shadows(l[1], l[2]) end)
      g.setStencilTest("equal", 0)
      g.draw(glow, l[1], l[2], 0, 4, 4, 50, 50)
      g.setStencilTest()
    end
    g.pop()
    g.push("all")
    g.setCanvas(canvas)
    g.clear(1, 1, 1, 1)
    g.setBlendMode("multiply", "premultiplied")
    g.draw(map, 0, 0, 0, 2)
    g.pop()
  end, 2, 10, median)
end

function love.run()
  workloads[arg[2]](tonumber(arg[3]))
  return function() return 0 end
end
