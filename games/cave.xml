<!-- Glimmer Cave: a platformer with bombs that carve the ground. -->
<game title="Glimmer Cave" size="960 600" background="#41407e"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="pause"/>
  <axis name="move" negative="left a" positive="right d" pad="leftx dpadx"/>
  <axis name="duck" positive="down s" pad="lefty dpady"/>
  <control name="jump" keys="space up w z" pad="a"/>
  <control name="bomb" keys="x j" pad="x b"/>
  <control name="retry" keys="r" pad="y"/>
  <control name="again" label="Play again" keys="enter" pad="back"/>

  <sound name="jump" wave="triangle" pitch="G4" slide="9" seconds="0.14" volume="0.5"/>
  <sound name="step" wave="noise" pitch="900" seconds="0.04" volume="0.12" vary="2"/>
  <sound name="tink" pitch="A6" seconds="0.05" volume="0.12" vary="2"/>
  <sound name="gem" pitch="E6 B6" seconds="0.16" volume="0.5"/>
  <sound name="squish" wave="square" pitch="A4" slide="-18" volume="0.3"/>
  <sound name="boom" wave="noise" pitch="220" slide="-24" seconds="0.6"/>
  <sound name="ouch" wave="saw" pitch="E4" slide="-20" seconds="0.45" volume="0.4"/>
  <sound name="chime" wave="triangle" pitch="C5 G5 C6" seconds="0.4" volume="0.6"/>
  <sound name="fanfare" wave="triangle" pitch="C5 E5 G5 C6 G5 C6 E6 E6" seconds="1.2"/>
  <sound name="dusk" wave="triangle" seconds="16" volume="0.12"
         pitch="C4 G4 E5 G4 D5 G4 C5 0 A3 E4 C5 E4 B4 E4 A4 0 F3 C4 A4 C4 G4 C4 F4 A4 G3 D4 B4 D4 A4 B4 G4 0"/>
  <sound name="deep" seconds="24" volume="0.16" pitch="A3 E4 A4 0 C5 B4 E4 0 F3 C4 A4 0 G4 E4 0 0 D3 A3 F4 0 E4 B3 E3 0"/>

  <!-- The labels in cave/level.svg name these layers, materials and templates. -->
  <layer name="sky" parallax="0" lit="false"/><layer name="sun" parallax="0" lit="false"/>
  <layer name="clouds" parallax="0.08" repeat="1400 0" drift="-9 0" lit="false"/>
  <layer name="far" parallax="0.15" repeat="1200 0" lit="false"/>
  <layer name="woods" parallax="0.4" repeat="1020 0" lit="false"/>
  <layer name="depths"/><layer name="trees"/><layer name="wall"/><layer name="flora"/><layer name="main"/>
  <!-- Terrain, particles and drawings each draw fastest on a layer apart. -->
  <layer name="props"/><layer name="glitter"/><layer name="cast"/>

  <material name="earth" fill="#965c54" texture="cave/soil.png">
    <strip fill="#4f9a63" depth="20"/><strip shape="grass" fill="#8fd16a" height="10" depth="13"/>
  </material>
  <material name="clay" fill="#e8965e" texture="cave/soil.png" texture_scale="0.6" stroke="#ffc590" stroke_width="3"/>
  <material name="stone" fill="#7d70a8" texture="cave/soil.png">
    <strip shape="grass" fill="#a5e6c8" height="5" depth="9" max_slope="55"/>
    <strip side="bottom" shape="grass" fill="#5fae93" height="12" depth="4"/>
  </material>
  <material name="bedrock" fill="#453a66" texture="cave/rock.png" carvable="false">
    <strip shape="grass" fill="#a5e6c8" height="5" depth="9"/>
  </material>
  <material name="backrock" fill="#666488" texture="cave/wall.png" texture_scale="1.3"/>
  <material name="glowing" emissive="true"/>
  <material name="ice" fill="#74c3ea" friction="0.02" carvable="false"/>
  <material name="frost" fill="#9fd8f5" friction="0.02" carvable="false" emissive="true"/>
  <material name="wood" fill="#d19a62" carvable="false"/>
  <group name="hero"/><group name="bombs" ignores="hero bombs"/><group name="rubble" ignores="hero bombs foes"/><group name="foes"/>

  <!-- Effects -->
  <particles name="dust" life="0.3 0.55" speed="15 70" spread="170" damping="3" size="5 9 3" size_variety="0.5" color="#ffffffc0 #ffffff00"/>
  <particles name="spark" life="0.3 0.7" speed="80 300" damping="3" gravity="0 300" shape="spark" size="18 4" color="white white #ffffff00" emissive="true"/>
  <particles name="glint" life="0.6 1.1" speed="4 14" shape="glow" size="0 12 0" color="#fff3c4" emissive="true"/>
  <particles name="fire" life="0.2 0.45" speed="40 240" damping="5" shape="glow" size="60 90 30" color="#ffe9a0 #ff7a20c0 #80100000" blend="add" emissive="true"/>
  <particles name="smoke" life="0.6 1.1" speed="30 150" damping="3" gravity="0 -90" size="18 42 50" size_variety="0.5" color="#ffe2c490 #8d7f9c50 #8d7f9c00"/>
  <particles name="debris" life="0.5 1" speed="180 520" spread="150" gravity="0 1300" shape="square" spin="-500 500" size="9 9 0" size_variety="0.6"
             color="white" tints="#965c54 #e8965e #7d70a8"/>
  <particles name="firefly" life="3 5" speed="6 22" shape="glow" size="0 13 5 13 0" color="#f4ff9a" blend="add" emissive="true"/>
  <template name="shine">
    <light color="#2fd4ee" radius="240" intensity="1.3" depth="45"/>
    <on event="blast" if="distance(self, other) lt 75"><burst particles="spark" tint="{self.light.color}"/><destroy/></on>
  </template>
  <template name="flash" layer="glitter" z="4">
    <light color="#ffa850" radius="520" intensity="7" depth="70"/><shockwave range="340" speed="700" strength="18"/><lifetime seconds="0.55"/>
    <on event="start">
      <tween name="self.light.intensity" to="0" seconds="0.55" ease="out_expo"/>
      <burst particles="smoke" count="12" circle="30"/><burst particles="debris" count="30" circle="35"/>
      <burst particles="fire" count="14" circle="20"/><burst particles="spark" count="24" circle="30" tint="#ffd166"/>
    </on>
  </template>
  <template name="scorch">
    <decal circle="86" fill="#1a0c1c99"/><lifetime seconds="20"/>
    <on event="start"><tween name="self.decal.opacity" to="0" seconds="20" ease="in"/></on>
  </template>
  <template name="splinter" layer="props">
    <shape fill="#d19a62"/><collider group="rubble"/><lifetime seconds="1.25"/>
    <on event="start"><tween name="self.shape.opacity" to="0" seconds="1.25" ease="in"/></on>
  </template>

  <template name="hero" layer="cast" z="2">
    <var name="home" value="{[self.x, self.y]}"/>
    <var name="alive" value="true"/>
    <drawing file="cave/hero.svg"/>
    <animation clip="idle" fps="9">
      <clip name="idle" frames="0 0 1 1 0 0 1 1 0 0 1 2 1" fps="4"/>
      <clip name="jump" fps="5" loop="false"/>
      <clip name="land" loop="false"/>
    </animation>
    <collider box="20 36" group="hero"/>
    <platformer move="move" jump="jump" climb="duck" speed="250" jump_height="122" step="10" max_slope="55"/>
    <light color="#ffe2c0" radius="130" intensity="0.8" shadows="false"/>
    <entity name="beam" x="12" y="-19" angle="8"><light color="#ffc470" cone="50" radius="600" intensity="4.2" depth="40" softness="3"/></entity>

    <!-- Each state plays the clip of its name. -->
    <state name="idle"><on event="tick" if="self.platformer.walk"><become state="run"/></on></state>
    <state name="run">
      <on event="tick" if="not self.platformer.walk"><become state="idle"/></on>
      <!-- Each footfall sounds, and raises dust, by what is underfoot. -->
      <on event="timer" every="0.22" if="self.platformer.grounded and abs(self.vx) gt 60">
        <let name="under" to="self.platformer.material"/>
        <let name="icy" to="under in ['ice', 'frost']"/>
        <play sound="{'tink' if icy else 'step'}" speed="{0.4 if under == 'wood' else 1 if icy or under == 'earth' else 2}"/>
        <burst particles="dust" layer="glitter" count="3" y="{self.y + 16}" tint="{'white' if icy else '#dff5b0' if under == 'earth' else '#d8cce8'}"/>
      </on>
    </state>
    <state name="jump"/>
    <state name="fall"/>
    <state name="land"><on event="clip_end"><become state="idle"/></on></state>
    <on event="tick">
      <set name="self.flip_x" to="axis('move') lt 0" if="axis('move') and self.alive"/>
      <become state="{'jump' if self.vy lt 0 else 'fall'}" if="not self.platformer.grounded and self.platformer.air_time gt 0.08"/>
    </on>
    <on event="jumped"><play sound="jump"/><burst particles="dust" layer="glitter" count="6" y="{self.y + 16}" box="14 2"/></on>
    <on event="landed">
      <if that="event.speed gt 250"><play sound="step" speed="0.6"/><burst particles="dust" layer="glitter" count="12" y="{self.y + 16}" box="30 2"/></if>
      <become state="{'land' if event.speed gt 250 else 'run' if self.platformer.walk else 'idle'}"/>
    </on>
    <on event="press" control="bomb" if="self.alive and count('bomb') lt 3">
      <let name="toss" to="0 if axis('duck') gt 0.5 else -1 if self.flip_x else 1"/>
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
      <burst particles="spark" count="30" tint="#ff7a52" layer="glitter"/>
      <wait seconds="0.6"/>
      <set name="self.x" to="self.home[0]"/><set name="self.y" to="self.home[1]"/><set name="self.vx" to="0"/><set name="self.vy" to="0"/>
      <set name="self.alive" to="true"/><set name="self.visible" to="true"/><set name="self.platformer.speed" to="250"/>
      <set name="self.drawing.silhouette" to="'white'"/><tween name="self.drawing.silhouette" to="'none'" seconds="0.5"/>
    </on>
  </template>

  <!-- A bomb digs, breaks crates and kills foes. It only throws the hero, who can use that to jump higher. -->
  <template name="bomb" layer="glitter" z="1">
    <shape circle="8" fill="#221c3a" stroke="#a99ed6" stroke_width="1.5"/>
    <collider group="bombs"/><body mass="0.3" spin_damping="12"/><occluder/><lifetime seconds="1.1"/>
    <entity y="-11"><shape circle="2.5" fill="#fff0b0" emissive="true"/><light color="#ff8a3d" radius="130" intensity="2"/><emitter particles="glint" rate="30"/></entity>
    <on event="collide" if="event.material == 'clay' or matches(other, 'foe')"><destroy/></on>
    <on event="destroy">
      <carve circle="68"/><carve circle="84" layer="flora"/>
      <emit event="blast"/><play sound="boom"/><set name="view.camera.shake" to="14"/>
      <each of="{within(self.x, self.y, 72, 'foe') + within(self.x, self.y, 60, 'crate')}" as="victim"><emit event="hurt" target="victim"/></each>
      <set name="hero.vy" to="-760" if="distance(self, hero) lt 60"/>
      <spawn extends="flash" x="{self.x}" y="{self.y}"/><spawn extends="scorch" x="{self.x}" y="{self.y}"/>
    </on>
  </template>

  <template name="foe" layer="cast" z="1">
    <drawing emissive="true"/><face flip="true"/>
    <on event="hurt"><play sound="squish"/><burst particles="spark" tint="#ff8fe0" layer="glitter"/><destroy/></on>
  </template>
  <template name="slime" extends="foe">
    <var name="post" value="{self.x}"/>
    <drawing file="cave/slime.svg"/><animation fps="3.5"/>
    <collider box="28 22" group="foes"/><platformer walk="-1" speed="45" push="0"/><occluder circle="13"/>
    <on event="timer" every="0.1">
      <let name="way" to="self.platformer.walk"/>
      <set name="self.platformer.walk" to="-way" if="(self.x - self.post) * way gt 70 or self.platformer.wall == way"/>
    </on>
  </template>
  <template name="bat" extends="foe">
    <drawing file="cave/bat.svg"/><animation clip="flap"><clip name="flap" pingpong="true"/></animation>
    <collider circle="12" sensor="true"/><occluder circle="11"/>
  </template>

  <!-- These take their outlines from the drawing. -->
  <template name="water" tags="hazard" z="1"><shape fill="#17608c" opacity="0.85" stroke="#8fe6ff" stroke_width="3" emissive="true"/><collider sensor="true"/></template>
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

  <template name="gem" layer="glitter">
    <shape points="0,11 -9,-2 -5,-8 5,-8 9,-2" fill="#ffb92e" stroke="#fff3c4" stroke_width="1.5" emissive="true"/>
    <light color="#ffb640" radius="60" intensity="0.8" shadows="false"/>
    <collider circle="15" sensor="true"/><emitter particles="glint" rate="2" circle="22" warm="true"/>
    <on event="collide" with="hero" if="hero.alive">
      <add name="scene.gems" by="1"/><play sound="gem"/><burst particles="spark" count="12" tint="#ffd166"/><destroy/>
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
      <if that="lamp.light.radius == 90">
        <play sound="chime"/><burst particles="glint" y="{self.y - 21}" circle="30"/>
        <tween name="lamp.light.radius" to="300" seconds="0.6" ease="out_back"/><tween name="lamp.shape.fill" to="'#fff0b0'" seconds="0.2"/>
      </if>
    </on>
  </template>
  <template name="heart" layer="glitter">
    <shape points="0,40 -34,-2 -30,-24 -14,-30 0,-18 14,-30 30,-24 34,-2" fill="#ff4f7e" stroke="#ffd9e4" stroke_width="2" emissive="true"/>
    <light color="#ff4f7e" radius="480" intensity="2.4" depth="60" softness="14"/><collider circle="52" sensor="true"/>
    <entity><shape path="M0,40 L-14,-4 L0,-18 L14,-4Z M-14,-4 L-30,-24 L-14,-30Z M14,-4 L14,-30 L30,-24Z" opacity="0.35" emissive="true"/></entity>
    <oscillate scale="0.06" seconds="1.8"/><emitter particles="glint" rate="12" circle="70"/>
    <on event="collide" with="hero" if="hero.alive and not scene.won"><emit event="won"/></on>
  </template>

  <template name="hint" layer="props"><text size="17" weight="medium" fill="#fff3dc" line_height="1.5" emissive="true"/></template>
  <template name="label" layer="hud" x="480"><text size="20" weight="bold" fill="#fff3dc"/></template>

  <scene name="cave" gravity="0 1700" ambient="#3c3e68">
    <var name="gems" value="0"/><var name="total" value="0"/><var name="falls" value="0"/>
    <var name="clock" value="0"/><var name="won" value="false"/><var name="inside" value="false"/>
    <entity tags="outdoors" layer="sky" x="480" y="235">
      <shape box="960 370" gradient="linear-gradient(#41407e, #504888 7%, #795d9b 24%, #c67f94 46%, #f0928e 62%, #fdcb95 88%)"/>
    </entity>
    <entity tags="outdoors" layer="sun" x="730" y="310"><shape circle="52" fill="#fff0c8"/></entity>
    <!-- The dusk is one huge light, whose picture fades out at the cave's mouth. -->
    <entity x="1400" y="400"><light image="cave/dusk.png" radius="1800" shadows="false"/></entity>
    <entity name="look"><bloom intensity="0.6" radius="28"/></entity>
    <entity tags="outdoors" layer="glitter" x="1200" y="410"><emitter particles="firefly" rate="9" box="2200 110" warm="true"/></entity>
    <level file="cave/level.svg"/>
    <entity name="view"><camera follow="hero" offset="70 -70" smoothing="0.18" dead_zone="40 60" bounds="0 0 6400 1340"/></entity>

    <entity extends="hint" x="500" y="270"><text value="Glimmer Cave" size="68" weight="black"/></entity>
    <entity extends="hint" x="500" y="328"><text value="Find the heart of the mountain" size="21"/></entity>
    <entity extends="hint" x="480" y="690">
      <text value="Arrows to run · Space to jump · X throws a bomb · R returns to the last lantern&#10;Gamepad: stick to run · A to jump · X for a bomb · Y for the lantern"/>
    </entity>
    <entity extends="hint" x="2250" y="665"><text value="Push the crate, or dig for buried gems"/></entity>
    <entity extends="hint" x="3450" y="975"><text value="X throws a bomb&#10;Down and X drops one: ride the blast to jump higher"/></entity>

    <entity layer="hud" x="86" y="36"><shape box="136 40" corner="20" fill="#1a153399"/></entity>
    <entity layer="hud" x="42" y="35"><shape points="0,11 -9,-2 -5,-8 5,-8 9,-2" fill="#ffc53d"/></entity>
    <entity extends="label" x="100" y="36"><text value="{scene.gems} / {scene.total}"/></entity>
    <entity extends="label" x="896" y="36">
      <shape box="92 40" corner="20" fill="#1a153399"/><text value="{scene.clock // 60}:{scene.clock % 60:02.0f}"/>
    </entity>

    <on event="start"><set name="scene.total" to="count('gem')"/><music sound="dusk" fade="3"/></on>
    <!-- The sky is not drawn while rock hides it. -->
    <on event="tick" if="scene.inside != (view.x gt 3265)">
      <set name="scene.inside" to="not scene.inside"/><music sound="{'deep' if scene.inside else 'dusk'}" fade="3"/>
      <each of="outdoors" as="thing"><set name="thing.visible" to="not scene.inside"/></each>
    </on>
    <on event="timer" every="1" if="not scene.won"><add name="scene.clock" by="1"/></on>
    <on event="timer" every="0.3" if="scene.won"><burst particles="spark" x="{heart.x}" y="{heart.y}" layer="glitter" circle="40" tint="#ffd166"/></on>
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
  <test name="the hero's clip follows what the hero does">
    <wait seconds="0.5"/><expect that="hero.animation.clip == 'idle'"/>
    <steer axis="move" to="1"/><wait seconds="0.2"/><expect that="hero.animation.clip == 'run'"/>
    <press control="jump"/><wait seconds="0.1"/><expect that="hero.animation.clip == 'jump'"/>
    <wait until="hero.vy gt 100" seconds="1"/><expect that="hero.animation.clip == 'fall'"/>
    <wait until="hero.platformer.grounded" seconds="1"/><wait seconds="0.3"/><expect that="hero.animation.clip == 'run'"/>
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
    <set name="hero.x" to="4620"/><set name="hero.y" to="1010"/><set name="hero.flip_x" to="true"/><wait seconds="0.1"/>
    <expect that="light_at(300, 450) gt 0.7 and light_at(4740, 990) lt 0.7 and scene.inside and not all('outdoors')[0].visible"/>
    <set name="hero.flip_x" to="false"/><wait seconds="0.1"/>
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
