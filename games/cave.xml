<game title="Glimmer Cave" size="960 600" background="#1d2450"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <axis name="move" negative="left a" positive="right d" pad="leftx dpadx"/>
  <axis name="duck" positive="down s" pad="lefty dpady"/>
  <control name="jump" keys="space up w z" pad="a"/>
  <control name="bomb" keys="x j" pad="x b"/>
  <control name="retry" keys="r" pad="y"/>
  <control name="again" keys="enter" pad="start"/>

  <sound name="jump" wave="triangle" pitch="G4" slide="9" seconds="0.14" volume="0.5"/>
  <sound name="step" wave="noise" pitch="900" seconds="0.04" volume="0.12"/>
  <sound name="tink" pitch="A6" seconds="0.05" volume="0.12"/>
  <sound name="gem" pitch="E6 B6" seconds="0.16" volume="0.5"/>
  <sound name="squish" wave="square" pitch="A4" slide="-18" volume="0.3"/>
  <sound name="boom" wave="noise" pitch="220" slide="-24" seconds="0.6"/>
  <sound name="ouch" wave="saw" pitch="E4" slide="-20" seconds="0.45" volume="0.4"/>
  <sound name="chime" wave="triangle" pitch="C5 G5 C6" seconds="0.4" volume="0.6"/>
  <sound name="fanfare" wave="triangle" pitch="C5 E5 G5 C6 G5 C6 E6 E6" seconds="1.2"/>

  <!-- The labels in cave/level.svg name these layers, materials and templates. -->
  <layer name="sky" parallax="0" lit="false"/><layer name="far" parallax="0.15" lit="false"/><layer name="woods" parallax="0.4" lit="false"/>
  <layer name="depths"/><layer name="trees"/><layer name="wall"/><layer name="flora"/><layer name="main"/>

  <material name="grass" fill="#8fd16a"/>
  <material name="moss" fill="#4f9a63"/>
  <material name="earth" fill="#965c54" texture="cave/soil.png"/>
  <material name="clay" fill="#e8965e" texture="cave/soil.png" texture_scale="0.6"/>
  <material name="stone" fill="#7d70a8" texture="cave/soil.png"/>
  <material name="gravel" fill="#cfc2f0"/>
  <material name="bedrock" fill="#453a66" texture="cave/rock.png" carvable="false"/>
  <material name="slab" fill="#cfc2f0" carvable="false"/>
  <material name="backrock" fill="#666488" texture="cave/wall.png" texture_scale="1.3"/>
  <material name="glowing" emissive="true"/>
  <material name="ice" fill="#74c3ea" friction="0.02" carvable="false"/>
  <material name="frost" fill="#9fd8f5" friction="0.02" carvable="false" emissive="true"/>
  <material name="wood" fill="#d19a62" carvable="false"/>
  <group name="hero"/><group name="bombs" ignores="hero bombs"/><group name="rubble" ignores="hero bombs foes"/><group name="foes"/>

  <!-- Effects -->
  <template name="shine">
    <light color="#2fd4ee" radius="240" intensity="1.3" depth="45"/>
    <on event="blast" if="distance(self, other) lt 75"><destroy/></on>
  </template>
  <template name="flash">
    <light color="#ffa850" radius="520" intensity="7" depth="70"/><shockwave range="340" speed="700" strength="18"/>
    <on event="tick"><set name="self.light.intensity" to="self.light.intensity * 0.87"/></on>
    <on event="timer" after="0.55"><destroy/></on>
  </template>
  <template name="fading">
    <var name="fade" value="2.5"/>
    <on event="tick">
      <set name="self.shape.opacity" to="max(0, self.shape.opacity - self.fade * dt)"/>
      <destroy if="self.shape.opacity == 0"/>
    </on>
  </template>
  <template name="puff" extends="fading" z="3" vx="{random(-40, 40)}" vy="{random(-45, -10)}"><shape circle="{random(2, 4)}"/></template>
  <template name="spark" extends="puff" vx="{random(-170, 170)}" vy="{random(-190, 110)}" spin="400"><shape box="6 6" fill="#ffd166" emissive="true"/></template>
  <template name="splinter" extends="fading"><var name="fade" value="0.8"/><shape fill="#d19a62"/><collider group="rubble"/></template>

  <template name="hero" z="2">
    <var name="home" value="{[self.x, self.y]}"/>
    <var name="alive" value="true"/>
    <var name="stride" value="0"/>
    <var name="squash" value="0"/>
    <collider box="20 36" group="hero"/>
    <platformer move="move" jump="jump" climb="duck" speed="250" jump_height="122" step="10" max_slope="55"/>
    <light color="#ffe2c0" radius="130" intensity="0.8" shadows="false"/>
    <entity name="art">
      <repeat count="2" as="i">
        <entity x="{i * 6 - 3}" y="7">
          <shape path="M-3,0 H3 V7 Q8,7 8,11.5 H-3Z" fill="{['#2c2444', '#4a3a68'][i]}"/>
          <on event="tick"><set name="self.angle" to="(i * 2 - 1) * (sin(hero.stride) * hero.platformer.walk * 50 if hero.platformer.grounded else -35)"/></on>
        </entity>
      </repeat>
      <entity x="-10" y="1"><shape box="9 14" corner="4" fill="#8a5a44"/></entity>
      <entity name="coat" y="2"><shape box="18 17" corner="7" fill="#f2603f"/></entity>
      <entity name="head" y="-11">
        <shape circle="9.5" fill="#ffdcb8"/>
        <entity><shape path="M2,-1 h2.4 v4.5 h-2.4Z M6.5,-1 h2.2 v4.5 h-2.2Z" fill="#2c2444"/></entity>
        <entity><shape path="M-12,-1 C-12,-17 10,-17 10,-5 H14 V-2.5 Q0,-4 -12,-1Z" fill="#ffc53d"/></entity>
        <entity name="beam" x="9" y="-8" angle="8">
          <shape circle="3" emissive="true"/><light color="#ffc470" cone="50" radius="600" intensity="4.2" depth="40" softness="3"/>
        </entity>
        <entity name="scarf" x="-5" y="8"><shape path="M12,0 Q5,5 -2,2 L-15,4 L-13,-2 Q0,-2 12,0Z" fill="#3fd9c4"/></entity>
      </entity>
    </entity>
    <on event="tick">
      <set name="art.flip_x" to="axis('move') lt 0" if="axis('move') and self.alive"/>
      <add name="self.stride" by="900 * dt"/>
      <set name="self.squash" to="self.squash * 0.85"/>
      <set name="coat.shape.box" to="[18 + self.squash, 17 - self.squash]"/>
      <set name="head.y" to="-11 + self.squash + sin(self.stride * 2) * abs(self.vx) / 250 + sin(time * 200) * 0.5"/>
      <set name="scarf.angle" to="sin(self.stride) * abs(self.vx) / 25"/>
    </on>
    <!-- Each footfall sounds, and raises dust, by what is underfoot. -->
    <on event="timer" every="0.2" if="self.platformer.grounded and abs(self.vx) gt 60">
      <let name="under" to="self.platformer.material"/>
      <let name="icy" to="under in ['ice', 'frost']"/>
      <play sound="tink" speed="{random(0.9, 1.2)}" if="icy"/>
      <play sound="step" speed="{0.4 if under == 'wood' else 1 if under == 'grass' else 2}" if="not icy"/>
      <spawn extends="puff" x="{self.x}" y="{self.y + 16}"><shape fill="{'white' if icy else '#c4ec8c' if under == 'grass' else '#b9a8c8'}"/></spawn>
    </on>
    <on event="jumped"><play sound="jump"/><set name="self.squash" to="-5"/></on>
    <on event="landed" if="event.speed gt 250">
      <set name="self.squash" to="7"/><play sound="step" speed="0.6"/>
      <repeat count="4"><spawn extends="puff" x="{self.x + random(-10, 10)}" y="{self.y + 16}"><shape opacity="0.7"/></spawn></repeat>
    </on>
    <on event="press" control="bomb" if="self.alive and count('bomb') lt 3">
      <let name="toss" to="0 if axis('duck') gt 0.5 else -1 if art.flip_x else 1"/>
      <spawn extends="bomb" x="{self.x}" y="{self.y - 4}" vx="{toss * 300 + self.vx / 2}" vy="{abs(toss) * -300}" spin="{toss * 400}"/>
      <play sound="jump" speed="0.6"/>
    </on>
    <on event="collide" with="foe" if="self.alive">
      <if that="other.y - self.y gt 16">
        <emit event="hurt" target="other"/><set name="self.vy" to="-560"/>
        <else><emit event="hurt" target="self"/></else>
      </if>
    </on>
    <on event="collide" with="hazard"><emit event="hurt" target="self"/></on>
    <on event="press" control="retry"><emit event="hurt" target="self"/></on>
    <on event="hurt" if="self.alive and not scene.won">
      <set name="self.alive" to="false"/><set name="self.visible" to="false"/><set name="self.platformer.speed" to="0"/>
      <add name="scene.falls" by="1"/><play sound="ouch"/><set name="view.camera.shake" to="8"/>
      <repeat count="14"><spawn extends="spark" x="{self.x}" y="{self.y}"><shape fill="#ff7a52"/></spawn></repeat>
      <wait seconds="0.6"/>
      <set name="self.x" to="self.home[0]"/><set name="self.y" to="self.home[1]"/><set name="self.vx" to="0"/><set name="self.vy" to="0"/>
      <set name="self.alive" to="true"/><set name="self.visible" to="true"/><set name="self.platformer.speed" to="250"/>
    </on>
  </template>

  <!-- A bomb digs, breaks crates and kills foes. It only throws the hero, who can use that to jump higher. -->
  <template name="bomb" z="1">
    <shape circle="8" fill="#221c3a" stroke="#a99ed6" stroke_width="1.5"/>
    <collider group="bombs"/><body mass="0.3" spin_damping="12"/><occluder/>
    <entity y="-11"><shape circle="2.5" fill="#fff0b0" emissive="true"/><light color="#ff8a3d" radius="130" intensity="2"/></entity>
    <on event="timer" after="1.1"><destroy/></on>
    <on event="collide" if="event.material == 'clay' or matches(other, 'foe')"><destroy/></on>
    <on event="destroy">
      <carve circle="68"/><carve circle="84" layer="flora"/>
      <emit event="blast"/><play sound="boom"/><set name="view.camera.shake" to="14"/>
      <each of="{within(self.x, self.y, 72, 'foe') + within(self.x, self.y, 60, 'crate')}" as="victim"><emit event="hurt" target="victim"/></each>
      <set name="hero.vy" to="-760" if="distance(self, hero) lt 60"/>
      <spawn extends="flash" x="{self.x}" y="{self.y}"/>
      <spawn extends="fading" x="{self.x}" y="{self.y}" z="4"><var name="fade" value="7"/><shape circle="60" fill="#ff9440" blend="add" emissive="true"/></spawn>
      <repeat count="14"><spawn extends="spark" x="{self.x}" y="{self.y}" vx="{random(-380, 380)}" vy="{random(-420, 200)}"/></repeat>
      <repeat count="7"><spawn extends="puff" x="{self.x + random(-40, 40)}" y="{self.y + random(-35, 35)}" scale="7"><shape fill="#ffe2c4" opacity="0.8"/></spawn></repeat>
    </on>
  </template>

  <template name="foe" z="1">
    <on event="hurt">
      <play sound="squish"/><destroy/>
      <repeat count="10"><spawn extends="spark" x="{self.x}" y="{self.y}"><shape fill="#e070c8"/></spawn></repeat>
    </on>
  </template>
  <template name="slime" extends="foe">
    <var name="post" value="{self.x}"/>
    <collider box="28 22" group="foes"/><platformer walk="-1" speed="45" push="0"/><occluder circle="13"/>
    <entity name="jelly"><shape box="34 24" corner="11" fill="#e05fb4" stroke="#8c2f86" stroke_width="2" emissive="true"/></entity>
    <entity name="face">
      <shape path="M-2,-7 L6,-4 A4,4 0 1 1 -2,-4Z M15,-7 L8,-4 A3.5,4 0 1 0 15,-4Z" emissive="true"/>
      <entity><shape path="M2,-4 h3 v4 h-3Z M11,-4 h3 v4 h-3Z M3,6 Q7,2 12,6Z" fill="#3a1645"/></entity>
    </entity>
    <on event="timer" every="0.1">
      <let name="way" to="self.platformer.walk"/>
      <set name="self.platformer.walk" to="-way" if="(self.x - self.post) * way gt 70 or self.platformer.wall == way"/>
      <set name="face.flip_x" to="way lt 0"/>
      <let name="wobble" to="round(sin(time * 600) * 3)"/>
      <set name="jelly.shape.box" to="[34 + wobble, 25 - wobble]"/><set name="jelly.y" to="wobble / 2"/><set name="face.y" to="wobble / 2"/>
    </on>
  </template>
  <template name="bat" extends="foe">
    <collider circle="12" sensor="true"/><occluder circle="11"/>
    <repeat count="2" as="i">
      <entity flip_x="{i == 1}">
        <var name="side" value="{1 - i * 2}"/>
        <shape path="M4,-3 Q18,-18 34,-4 Q26,-4 24,4 Q18,-1 14,7 Q10,3 4,6Z" fill="#a8459f" emissive="true"/>
        <on event="tick"><set name="self.angle" to="sin(time * 900) * 32 * self.side"/></on>
      </entity>
    </repeat>
    <entity><shape path="M-10,-2 L-9,-17 L-3,-9 H3 L9,-17 L10,-2 C10,14 -10,14 -10,-2Z" fill="#e05fb4" emissive="true"/></entity>
    <entity x="2"><shape path="M-7,-4 L-1,-1 Q-6,4 -7,-4Z M7,-4 L1,-1 Q6,4 7,-4Z M-3,5 h2 l-1,4Z M1,5 h2 l-1,4Z" emissive="true"/></entity>
    <on event="tick"><set name="self.flip_x" to="self.vx lt 0"/></on>
  </template>

  <!-- These take their outlines from the drawing. -->
  <template name="water" tags="hazard" z="-1"><shape fill="#17608c" opacity="0.85" stroke="#8fe6ff" stroke_width="3" emissive="true"/><collider sensor="true"/></template>
  <template name="spikes" tags="hazard"><shape emissive="true"/><collider sensor="true"/></template>
  <template name="plank"><shape stroke="#6b4238" stroke_width="2"/><collider material="wood"/><body mass="0.5" damping="3"/><occluder/></template>
  <template name="lift">
    <shape stroke="#6b4238" stroke_width="2"/><collider material="wood" oneway="true"/>
    <entity y="18"><shape points="-16,-9 16,-9 0,16" fill="#3fc9d9" emissive="true"/><light color="#8fe6f0" radius="220" intensity="1.3" shadows="false"/></entity>
  </template>
  <template name="crate">
    <shape stroke="#6b4238" stroke_width="2"/><collider material="wood"/><body mass="1.5"/><occluder/>
    <entity><shape path="M-16,-12 L12,16 H-16Z M-12,-16 H16 V12Z" fill="#a8704a"/></entity>
    <on event="hurt"><shatter pieces="6" speed="220" extends="splinter"/></on>
  </template>

  <template name="gem" z="1">
    <shape points="0,11 -9,-2 -5,-8 5,-8 9,-2" fill="#ffb92e" stroke="#fff3c4" stroke_width="1.5" emissive="true"/>
    <light color="#ffb640" radius="60" intensity="0.8" shadows="false"/>
    <collider circle="15" sensor="true"/>
    <on event="collide" with="hero" if="hero.alive">
      <add name="scene.gems" by="1"/><play sound="gem"/><destroy/>
      <repeat count="5"><spawn extends="spark" x="{self.x}" y="{self.y}" scale="0.7"/></repeat>
    </on>
  </template>
  <template name="checkpoint">
    <shape path="M-18,32 V-38 H4 V-30 H2 V-34 H-14 V32Z" fill="#b98452"/>
    <collider box="40 260" sensor="true"/>
    <entity name="lamp" x="3" y="-21">
      <shape box="13 17" corner="4" fill="#7a4a38" stroke="#b98452" stroke_width="2" emissive="true"/>
      <light color="#ffa040" radius="90" intensity="1.6" depth="45"/>
    </entity>
    <on event="collide" with="hero">
      <set name="hero.home" to="[self.x, self.y]"/>
      <play sound="chime" if="lamp.light.radius lt 300"/>
      <set name="lamp.light.radius" to="300"/><set name="lamp.shape.fill" to="'#fff0b0'"/>
    </on>
  </template>
  <template name="heart">
    <shape points="0,40 -34,-2 -30,-24 -14,-30 0,-18 14,-30 30,-24 34,-2" fill="#ff4f7e" stroke="#ffd9e4" stroke_width="2" emissive="true"/>
    <light color="#ff4f7e" radius="480" depth="60" softness="14"/><collider circle="52" sensor="true"/>
    <entity><shape path="M0,40 L-14,-4 L0,-18 L14,-4Z M-14,-4 L-30,-24 L-14,-30Z M14,-4 L14,-30 L30,-24Z" opacity="0.35" emissive="true"/></entity>
    <on event="tick"><set name="self.light.intensity" to="2.4 + sin(time * 200) * 0.7"/></on>
    <on event="collide" with="hero" if="hero.alive and not scene.won"><emit event="won"/></on>
  </template>

  <template name="hint" z="-1"><text size="17" weight="medium" fill="#fff3dc" line_height="1.5" emissive="true"/></template>
  <template name="label" layer="hud" x="480"><text size="20" weight="bold" fill="#fff3dc"/></template>

  <scene name="cave" gravity="0 1700" ambient="#3c3e68">
    <var name="gems" value="0"/><var name="total" value="0"/><var name="falls" value="0"/>
    <var name="clock" value="0"/><var name="won" value="false"/><var name="inside" value="false"/>
    <entity tags="outdoors" layer="sky" x="480" y="210"><sprite image="cave/sky.png" region="0 15 4 158" size="960 420"/></entity>
    <entity tags="outdoors" layer="sky" x="730" y="310"><shape circle="52" fill="#fff0c8"/></entity>
    <!-- The dusk is one huge light, whose picture fades out at the cave's mouth. -->
    <entity x="1400" y="400"><light image="cave/dusk.png" radius="1800" shadows="false"/></entity>
    <entity name="look"><bloom intensity="0.6" radius="28"/><vignette amount="0.5" color="#06041a"/></entity>
    <level file="cave/level.svg"/>
    <entity name="view"><camera follow="hero" offset="70 -70" smoothing="0.18" dead_zone="40 60" bounds="0 0 6400 1340"/></entity>

    <entity extends="hint" x="500" y="270"><text value="Glimmer Cave" size="68" weight="black"/></entity>
    <entity extends="hint" x="500" y="328"><text value="Find the heart of the mountain" size="21"/></entity>
    <entity extends="hint" x="480" y="690" z="1">
      <text value="Arrows to run · Space to jump · X throws a bomb · R returns to the last lantern&#10;Gamepad: stick to run · A to jump · X for a bomb · Y for the lantern"/>
    </entity>
    <entity extends="hint" x="2250" y="665" z="1"><text value="Push the crate, or dig for buried gems"/></entity>
    <entity extends="hint" x="3450" y="975" z="1"><text value="X throws a bomb&#10;Down and X drops one: ride the blast to jump higher"/></entity>

    <entity layer="hud" x="86" y="36"><shape box="136 40" corner="20" fill="#1a153399"/></entity>
    <entity layer="hud" x="42" y="35"><shape points="0,11 -9,-2 -5,-8 5,-8 9,-2" fill="#ffc53d"/></entity>
    <entity extends="label" x="100" y="36"><text value="{scene.gems} / {scene.total}"/></entity>
    <entity extends="label" x="896" y="36">
      <shape box="92 40" corner="20" fill="#1a153399"/><text value="{scene.clock // 60}:{scene.clock % 60:02.0f}"/>
    </entity>

    <on event="start"><set name="scene.total" to="count('gem')"/></on>
    <!-- The sky is not drawn while rock hides it. -->
    <on event="tick" if="scene.inside != (view.x gt 3265)">
      <set name="scene.inside" to="not scene.inside"/>
      <each of="outdoors" as="thing"><set name="thing.visible" to="not scene.inside"/></each>
    </on>
    <on event="timer" every="1" if="not scene.won"><add name="scene.clock" by="1"/></on>
    <on event="timer" every="0.06" if="scene.won"><spawn extends="spark" x="{heart.x}" y="{heart.y}"><var name="fade" value="0.8"/></spawn></on>
    <on event="press" control="again" if="scene.won"><goto scene="cave"/></on>
    <on event="won">
      <set name="scene.won" to="true"/><play sound="fanfare"/><set name="view.camera.shake" to="6"/>
      <spawn layer="hud" x="480" y="160"><shape box="620 170" corner="24" fill="#1a1533e0" stroke="#ff7fa3" stroke_width="2"/></spawn>
      <spawn extends="label" y="122"><text value="You found the heart!" size="46" weight="black"/></spawn>
      <spawn extends="label" y="174"><text value="Gems {scene.gems} / {scene.total} · Time {scene.clock} s · Falls {scene.falls}" fill="#ffd166"/></spawn>
      <spawn extends="label" y="212"><text value="Enter or Start to play again" size="17" weight="regular"/></spawn>
    </on>
  </scene>

  <test name="the cave can be played to its end">
    <!-- Over the first slime, and across the bridge. -->
    <steer axis="move" to="1"/>
    <wait until="first_slime.x - hero.x lt 100" seconds="6"/><press control="jump"/>
    <wait until="hero.x gt 1680" seconds="6"/><release control="jump"/>
    <expect that="matches(hero.platformer.ground, 'plank')"/>
    <!-- Push the crate to the cliff, and climb by it. -->
    <wait until="hero.x gt 2360" seconds="8"/><steer axis="move" to="0"/><press control="jump"/>
    <wait until="hero.y lt 460" seconds="1"/><steer axis="move" to="0.4"/>
    <wait until="hero.platformer.grounded" seconds="2"/><release control="jump"/>
    <wait seconds="0.1"/><press control="jump"/><steer axis="move" to="1"/>
    <wait until="hero.x gt 2440 and hero.platformer.grounded" seconds="2"/><release control="jump"/>
    <expect that="hero.y lt 400"/>
    <!-- Down into the cave, past two slimes. -->
    <wait until="hill_slime.x - hero.x lt 100" seconds="3"/><press control="jump"/>
    <wait until="hero.x gt 2900 and hero.platformer.grounded" seconds="3"/><release control="jump"/>
    <wait until="cave_slime.x - hero.x lt 100" seconds="3"/><press control="jump"/>
    <wait until="hero.x gt 3380 and hero.platformer.grounded" seconds="4"/><release control="jump"/>
    <!-- Two bombs get through the clay. -->
    <wait until="hero.platformer.wall" seconds="2"/><press control="bomb"/>
    <wait until="hero.x gt 3510" seconds="2"/><release control="bomb"/>
    <wait until="hero.platformer.wall or hero.x gt 3620" seconds="2"/><press control="bomb"/>
    <wait until="hero.x gt 3620" seconds="3"/><release control="bomb"/>
    <!-- Down the ice, and over the spikes. -->
    <wait until="hero.x gt 4305" seconds="6"/>
    <expect that="hero.platformer.material == 'frost'"/>
    <press control="jump"/>
    <wait until="hero.x gt 4710" seconds="4"/><release control="jump"/><steer axis="move" to="0"/>
    <!-- Ride the lift. -->
    <wait until="lift.x gt 4840" seconds="10"/><wait until="lift.x lt 4830" seconds="10"/><steer axis="move" to="1"/>
    <wait until="hero.x gt 4800" seconds="1"/><steer axis="move" to="0"/>
    <wait until="lift.x gt 5225" seconds="6"/>
    <expect that="hero.platformer.ground == lift"/>
    <steer axis="move" to="1"/>
    <!-- Up through the ledges. -->
    <wait until="hero.x gt 5385" seconds="2"/><steer axis="move" to="0"/><wait until="abs(hero.vx) lt 1" seconds="1"/>
    <press control="jump"/><wait until="hero.y lt 860 and hero.platformer.grounded" seconds="2"/><release control="jump"/>
    <steer axis="move" to="1"/><wait until="hero.x gt 5425" seconds="1"/><press control="jump"/>
    <wait until="hero.y lt 770 and hero.platformer.grounded" seconds="2"/><release control="jump"/>
    <wait seconds="0.05"/><press control="jump"/>
    <wait until="hero.y lt 700 and hero.platformer.grounded" seconds="2"/><release control="jump"/>
    <!-- Over the crates and the last slime, to the heart. -->
    <wait seconds="0.05"/><press control="jump"/>
    <wait until="hero.x gt 5760 and hero.platformer.grounded" seconds="3"/><release control="jump"/><wait seconds="0.05"/>
    <wait until="last_slime.x - hero.x lt 100" seconds="3"/><press control="jump"/>
    <wait until="scene.won" seconds="4"/>
    <expect that="scene.won and scene.falls == 0 and scene.gems ge 10"/>
  </test>
  <test name="drowning returns the hero to the last lantern">
    <set name="hero.x" to="1950"/><set name="hero.y" to="470"/><wait seconds="0.1"/>
    <set name="hero.x" to="1680"/><set name="hero.y" to="600"/>
    <wait until="not hero.alive" seconds="1"/><wait until="hero.alive" seconds="1"/>
    <expect that="scene.falls == 1 and round(hero.x) == 1950"/>
  </test>
  <test name="bombs dig earth but not bedrock">
    <expect that="material_at(300, 585) == 'earth'"/>
    <spawn extends="bomb" x="300" y="525"/><wait seconds="0.8"/><spawn extends="bomb" x="300" y="525"/>
    <wait until="count('bomb') == 0" seconds="2"/>
    <expect that="not solid(300, 585) and material_at(300, 635) == 'bedrock' and hero.alive"/>
  </test>
  <test name="the cave is dark until the lamp turns to it">
    <set name="hero.x" to="4620"/><set name="hero.y" to="1010"/><set name="art.flip_x" to="true"/><wait seconds="0.1"/>
    <expect that="light_at(300, 450) gt 0.7 and light_at(4740, 990) lt 0.7 and scene.inside and not all('outdoors')[0].visible"/>
    <set name="art.flip_x" to="false"/><wait seconds="0.1"/>
    <expect that="light_at(4740, 990) gt 1.2"/>
  </test>
  <test name="a bomb breaks a crate">
    <spawn extends="bomb" x="2270" y="480"/>
    <wait until="count('bomb') == 0" seconds="2"/>
    <expect that="count('crate') == 2 and count('splinter') gt 1"/>
  </test>
  <test name="landing on a slime squashes it, and the hero bounces">
    <set name="hero.x" to="first_slime.x - 8"/><set name="hero.y" to="first_slime.y - 45"/>
    <wait until="not first_slime" seconds="1"/>
    <expect that="not first_slime and hero.alive and hero.vy lt 0"/>
  </test>
  <test name="the win screen starts a new game">
    <set name="hero.x" to="heart.x"/><set name="hero.y" to="heart.y"/>
    <wait until="scene.won" seconds="1"/><press control="again"/><wait seconds="0.1"/>
    <expect that="not scene.won and hero.x == 300"/>
  </test>
</game>
