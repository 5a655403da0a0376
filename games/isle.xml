<!-- Ember Isle: gather embers on an isometric island before your lantern dies. -->
<game title="Ember Isle" size="960 600" background="#1f7fae"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="pause"/>
  <control name="walk" keys="mouse_left"/>
  <control name="flare" keys="space mouse_right"/>
  <control name="again" label="Play again" keys="enter r"/>

  <sound name="tap" pitch="A5" seconds="0.05" volume="0.2" vary="1"/>
  <sound name="no" wave="square" pitch="D3 A2" seconds="0.18" volume="0.15"/>
  <sound name="ember" wave="triangle" pitch="C5 G5 C6" seconds="0.3" volume="0.6"/>
  <sound name="flare" wave="noise" pitch="1400" slide="-24" seconds="0.4" volume="0.4"/>
  <sound name="chill" wave="saw" pitch="E4" slide="-20" seconds="0.45" volume="0.35"/>
  <sound name="won" wave="triangle" pitch="C5 E5 G5 C6 G5 C6 E6 E6" seconds="1.3"/>
  <sound name="lost" wave="triangle" pitch="E4 C4 B3 A3 E3 E3" seconds="1.8"/>
  <sound name="day" wave="triangle" seconds="9" volume="0.12" pitch="G4 B4 D5 B4 E5 D5 B4 0 E4 G4 C5 G4 A4 B4 A4 0"/>
  <sound name="night" seconds="9" volume="0.18" pitch="E3 B3 G4 0 F#4 B3 0 0 C3 G3 E4 0 D#4 B3 0 0"/>

  <!-- Hills hide only what is on their own layer, so glows and marks show over them. -->
  <layer name="main"/><layer name="glow" lit="false"/>

  <material name="grass" fill="#8cc45a" texture="isle/grass.png"/>
  <material name="cliff" fill="#c2ab90" texture="isle/rock.png" texture_scale="0.7"/>
  <material name="sand" fill="#ffe9b0" texture="isle/sand.png"/>
  <material name="crag" fill="#aaa4ae" texture="isle/rock.png" texture_scale="0.6" height="75" roughness="7"/>
  <material name="masonry" fill="#f4e6d0" texture="isle/rock.png" texture_scale="0.3"/>

  <particles name="spark" life="0.4 0.8" speed="60 220" damping="3" shape="spark" size="16 3" color="white white none"/>
  <particles name="glint" life="0.8 1.4" speed="14 34" spread="50" shape="glow" size="0 12 0" color="#ffd98a"/>
  <particles name="flame" life="0.5 1" speed="30 70" spread="50" gravity="0 -90" shape="glow" size="40 46 8"
             color="#ffc060 #ff5a10c0 #80100000" blend="add"/>

  <!-- Scenery takes a random place, and is gone if that is a beach, a cliff or the cave. -->
  <template name="plant" x="{random(-780, 700)}" y="{random(-700, 750)}" scale="{random(0.7, 1.15)}">
    <on event="start" if="height_at(self.x, self.y) lt 56 or slope_at(self.x, self.y) gt 26
                          or distance(self, cave) lt 250 or distance(self, nearest('goal')) lt 100"><destroy/></on>
  </template>
  <template name="crystal">
    <drawing file="isle/crystal.svg" emissive="true"/><light color="#58c8ff" radius="130" shadows="false"/>
  </template>

  <template name="ember" tags="goal" elevation="26">
    <drawing file="isle/ember.svg" emissive="true"/><oscillate elevation="4" seconds="1.8" phase="{random()}"/>
    <light color="#ff9a40" radius="120" shadows="false"/>
    <entity layer="glow"><emitter particles="glint" rate="5" circle="14" warm="true"/></entity>
    <on event="tick" if="distance(self, hero) lt 30">
      <add name="scene.embers" by="1"/><set name="scene.oil" to="min(100, scene.oil + 15)"/>
      <play sound="ember" speed="{1 + scene.embers / 12}"/><burst particles="spark" tint="#ffc860" layer="glow"/>
      <set name="hint.text.value" to="'Now climb to the beacon!'" if="scene.embers == 6"/><destroy/>
    </on>
  </template>

  <template name="wisp" layer="glow" elevation="28" scale="0">
    <drawing file="isle/wisp.svg"/><animation fps="3"/>
    <light color="#4fb8ff" radius="110" shadows="false"/>
    <navigator radius="10" speed="{random(85, 115)}" spacing="36"/>
    <on event="start">
      <tween name="self.scale" to="1" seconds="0.8" ease="out_back" wait="true"/><navigate chase="hero"/>
    </on>
    <on event="tick" if="distance(self, hero) lt 24 and self.navigator.chase">
      <add name="scene.oil" by="-25"/><play sound="chill"/><set name="view.camera.shake" to="10"/><destroy/>
    </on>
    <on event="flared" if="distance(self, hero) lt 170"><destroy/></on>
    <on event="ended"><destroy/></on>
    <on event="destroy"><burst particles="spark" tint="#8fe6ff"/></on>
  </template>

  <template name="label" layer="hud" x="480"><text size="18" weight="bold" fill="#fff3dc"/></template>
  <template name="card" layer="hud" x="480" y="542">
    <shape box="700 88" corner="22" fill="#141a33d8"/>
    <entity name="head" y="-16"><text size="34" weight="black" fill="#ffd166"/></entity>
    <entity name="body" y="22"><text size="17" fill="#fff3dc"/></entity>
  </template>

  <scene name="isle" view="isometric" ambient="#8890a8">
    <var name="embers" value="0"/><var name="oil" value="100"/><var name="dark" value="0"/>
    <entity>
      <landscape seed="6" height="230" hill_size="330" island="0.55" sea="34" sea_fill="#1f7fae" cliff_angle="40"
                 material="grass" steep="cliff" steep_angle="32" low="sand" low_height="50" cell="30"/>
    </entity>
    <entity name="sun" angle="-200"><sun color="#fff0d0" intensity="0.75" tilt="38" shadows="false"/></entity>

    <entity name="cave" x="-490" y="-20">
      <terrain material="crag" spline="130,-40 150,-85 70,-160 -70,-185 -190,-120 -225,10 -170,130 -120,110 -165,10
                                       -135,-80 -55,-125 50,-105 100,-45"/>
      <entity>
        <terrain material="crag" height="42" spline="-150,90 -140,150 -20,175 100,140 150,75 115,50 70,100 -30,125"/>
      </entity>
      <entity x="-30" y="-80"><terrain material="crag" height="58" spline="-22,-40 24,-40 18,30 0,55 -18,25"/></entity>
      <entity x="128" y="5" elevation="62">
        <block material="crag" height="24" spline="-20,-75 20,-75 26,0 20,75 -20,75 -24,0"/>
      </entity>
      <entity x="128" y="70"><terrain material="crag" height="70" circle="22"/></entity>
      <entity extends="crystal" x="-135" y="20"/><entity extends="crystal" x="25" y="-75" flip_x="true"/>
    </entity>

    <entity name="beacon" tags="goal" x="-300" y="-400">
      <block material="masonry" circle="20" height="78"/><collider circle="30"/>
      <entity elevation="-6"><block material="masonry" circle="30" height="18"/></entity>
      <entity elevation="78"><block circle="26" height="10" fill="#3a2c30" side_fill="#d8402f"/></entity>
      <entity x="60" y="40"><light color="#ffb060" radius="160" shadows="false"/></entity>
      <entity name="fire" layer="glow" elevation="96" visible="false">
        <emitter particles="flame" rate="45" circle="10"/>
        <light color="#ffb060" radius="1300" intensity="1.6" height="260" shadows="false"/>
      </entity>
    </entity>
    <repeat count="6" as="i">
      <entity extends="ember" x="{[620, 250, -300, 60, -580, 20][i]}" y="{[-480, 600, 320, 40, -70, -500][i]}"/>
    </repeat>
    <repeat count="120"><entity extends="plant"><drawing file="isle/pine.svg"/></entity></repeat>
    <repeat count="40"><entity extends="plant"><drawing file="isle/cherry.svg"/></entity></repeat>
    <repeat count="110"><entity extends="plant"><drawing file="isle/flowers.svg"/></entity></repeat>
    <repeat count="110">
      <entity x="{random(-1200, 1200)}" y="{random(-1200, 1200)}">
        <drawing file="isle/wave.svg"/><oscillate x="10" y="-10" scale="0.3" seconds="4" phase="{random()}"/>
        <on event="start" if="height_at(self.x, self.y) gt 20"><destroy/></on>
      </entity>
    </repeat>
    <entity x="500" y="70"><drawing file="isle/boat.svg"/><oscillate x="3" y="3" seconds="3"/></entity>

    <entity name="marker" layer="glow" scale="0"><shape circle="16" fill="none" stroke_width="4"/></entity>
    <entity name="hero" x="520" y="260">
      <drawing file="isle/hero.svg"/>
      <animation clip="idle" fps="9"><clip name="idle" fps="2"/></animation>
      <navigator radius="10" speed="145"/>
      <light color="#ffc070" intensity="0" height="60"/>
      <on event="tick">
        <set name="self.animation.clip" to="'walk' if self.vx or self.vy else 'idle'"/>
        <set name="self.flip_x" to="self.vx lt self.vy" if="abs(self.vx - self.vy) gt 20"/>
        <set name="self.light.radius" to="130 + max(0, scene.oil) * 2.2 + sin(time * 700) * 4"/>
        <set name="self.light.intensity" to="scene.dark * 2 if scene.oil gt 0 else 0"/>
      </on>
      <on event="press" control="walk" if="story.state != 'over'">
        <let name="goal" to="picked('goal')"/>
        <set name="marker.x" to="goal.x + 42 * (goal == beacon) if goal else mouse_x()"/>
        <set name="marker.y" to="goal.y if goal else mouse_y()"/>
        <set name="marker.shape.stroke" to="'white'"/><set name="marker.scale" to="2"/>
        <tween name="marker.scale" to="1" seconds="0.25" ease="out"/>
        <navigate x="{marker.x}" y="{marker.y}"/><play sound="tap"/>
      </on>
      <on event="arrived"><tween name="marker.scale" to="0" seconds="0.2"/></on>
      <on event="unreachable">
        <navigate/><play sound="no"/><set name="marker.shape.stroke" to="'#ff4f4f'"/>
        <tween name="marker.scale" to="0" seconds="0.9" ease="in"/>
        <spawn tags="refusal" layer="glow" x="{marker.x}" y="{marker.y}" elevation="34">
          <text value="No way there" size="22" weight="bold"/><lifetime seconds="0.9"/>
        </spawn>
      </on>
      <on event="press" control="flare" if="story.state == 'night' and scene.oil gt 10">
        <add name="scene.oil" by="-10"/><emit event="flared"/><play sound="flare"/>
        <spawn layer="glow" x="{self.x}" y="{self.y}" scale="0.1">
          <shape circle="170" fill="#ffd16630" stroke="#ffe9a0" stroke_width="5"/><lifetime seconds="0.35"/>
          <light color="#ffd9a0" radius="340" intensity="3"/>
          <on event="start"><tween name="self.scale" to="1" seconds="0.35" ease="out_expo"/></on>
        </spawn>
      </on>
      <on event="ended"><navigate/><tween name="marker.scale" to="0" seconds="0"/></on>
    </entity>
    <entity name="compass" layer="glow">
      <shape path="M145,0 L115,-13 V-5 H88 V5 H115 V13Z" fill="#fff3dc" stroke="#b8602f" stroke_width="2"/>
      <on event="tick">
        <let name="goal" to="nearest('ember', hero) or beacon"/><set name="self.x" to="hero.x"/>
        <set name="self.y" to="hero.y"/><set name="self.angle" to="direction(hero, goal)"/>
        <set name="self.visible" to="distance(hero, goal) gt 190"/>
      </on>
      <on event="ended"><destroy/></on>
    </entity>
    <entity name="view" x="120" y="90"><camera zoom="0.52" smoothing="0.35"/></entity>

    <entity extends="label" x="80" y="36">
      <shape box="124 40" corner="20" fill="#141a33b0"/><text value="      {scene.embers} / 6" size="20"/>
      <entity x="-34" scale="0.8"><drawing file="isle/ember.svg"/></entity>
    </entity>
    <entity extends="label" x="780" y="36">
      <entity x="56" z="-1"><shape box="212 40" corner="20" fill="#141a33b0"/></entity><text value="Lantern" size="16"/>
      <entity name="gauge" x="92"><shape box="100 12" fill="#ffc860"/></entity>
      <on event="timer" every="0.25">
        <set name="gauge.shape.box" to="[max(1, scene.oil), 12]"/><set name="gauge.x" to="42 + max(1, scene.oil) / 2"/>
      </on>
    </entity>
    <entity name="hint" extends="label" y="568" visible="false">
      <shape box="580 36" corner="18" fill="#141a33b0"/><text value="The arrow points to the nearest ember." size="16"/>
    </entity>
    <entity name="notice" extends="card">
      <entity name="head"><text value="Ember Isle"/></entity>
      <entity name="body">
        <text value="Gather six embers and light the beacon before your lantern dies. Click to walk."/>
      </entity>
    </entity>

    <!-- The sun crosses the sky and reddens; then its blue remnant serves as the moon. -->
    <entity name="story">
      <state name="title">
        <on event="enter"><music sound="day" fade="2"/></on>
        <on event="press" control="walk"><become state="day"/></on>
      </state>
      <state name="day">
        <on event="enter">
          <set name="notice.visible" to="false"/><set name="hint.visible" to="true"/>
          <set name="view.camera.follow" to="'hero'"/>
          <tween name="view.camera.zoom" to="0.8" seconds="1.5" ease="in_out"/>
          <tween name="sun.angle" by="140" seconds="21"/><tween name="sun.sun.tilt" to="22" seconds="16"/>
          <tween name="sun.sun.color" to="'#ff9c58'" seconds="14" ease="in" wait="true"/>
          <tween name="sun.sun.color" to="'#55669c'" seconds="7"/>
          <tween name="scene.ambient" to="'#2c2c4c'" seconds="7"/>
          <tween name="scene.dark" to="1" seconds="7" wait="true"/><become state="night"/>
        </on>
      </state>
      <state name="night">
        <on event="enter">
          <music sound="night" fade="3"/>
          <set name="hint.text.value" to="'Wisps drink your light. Space or right click burns them away.'"/>
        </on>
        <on event="tick"><add name="scene.oil" by="-2 * dt"/></on>
        <on event="timer" every="1.8" if="count('wisp') lt 6">
          <let name="way" to="random(360)"/>
          <let name="x" to="hero.x + cos(way) * 300"/><let name="y" to="hero.y + sin(way) * 300"/>
          <spawn extends="wisp" x="{cave.x if solid(x, y) else x}" y="{cave.y if solid(x, y) else y}"/>
        </on>
      </state>
      <state name="over">
        <on event="enter">
          <emit event="ended"/><play sound="{'won' if fire.visible else 'lost'}"/><set name="hint.visible" to="false"/>
          <set name="head.text.value" to="'The beacon burns!' if fire.visible else 'Your lantern has died'"/>
          <set name="body.text.value" to="text(scene.embers) + ' of 6 embers found. Press Enter to play again.'"/>
          <set name="notice.visible" to="true"/><tween name="view.camera.zoom" to="0.62" seconds="3" ease="in_out"/>
          <tween name="view.camera.offset" to="[230, 330]" seconds="3" ease="in_out" if="fire.visible"/>
        </on>
      </state>
      <on event="tick" if="self.state != 'over'">
        <set name="fire.visible" to="scene.embers == 6 and distance(hero, beacon) lt 60"/>
        <become state="over" if="fire.visible or scene.oil le 0"/>
      </on>
    </entity>
    <on event="press" control="again" if="story.state == 'over'"><goto scene="isle"/></on>
  </scene>

  <test name="clicks alone gather the embers and light the beacon">
    <point x="600" y="440"/><press key="mouse_left"/><wait seconds="0.1"/><release key="mouse_left"/>
    <wait seconds="1.5"/>
    <each of="{all('ember') + [beacon]}" as="goal">
      <point x="{screen_x(goal)}" y="{screen_y(goal)}"/>
      <press key="mouse_left"/><wait seconds="0.1"/><release key="mouse_left"/>
      <wait until="not goal or story.state == 'over'" seconds="12"/>
    </each>
    <wait seconds="0.1"/>
    <expect that="scene.dark == 1 and notice.visible and head.text.value == 'The beacon burns!'"/>
  </test>
  <test name="a click on the sea is refused">
    <point x="880" y="150"/><press key="mouse_left"/><wait seconds="0.3"/>
    <expect that="count('refusal') == 1 and hero.x == 520"/>
  </test>
  <test name="a flare burns a wisp, the next ones drink the lantern dry, and Enter starts again">
    <set name="story.state" to="'night'"/>
    <wait until="count('wisp') and distance(hero, nearest('wisp', hero)) lt 100" seconds="10"/>
    <let name="near" to="nearest('wisp', hero)"/>
    <press key="space"/><wait seconds="0.1"/><expect that="not near and scene.oil lt 90"/>
    <wait until="story.state == 'over'" seconds="20"/><wait seconds="0.1"/>
    <expect that="head.text.value == 'Your lantern has died' and count('wisp') == 0"/>
    <press key="enter"/><wait seconds="0.1"/><expect that="story.state == 'title' and scene.oil == 100"/>
  </test>
</game>
